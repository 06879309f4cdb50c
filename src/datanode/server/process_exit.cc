#include "datanode/server/process_exit.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "common/log.h"

namespace weft::datanode {

ProcessExit::~ProcessExit() {
  if (failed_) std::_Exit(EXIT_FAILURE);
}

void ProcessExit::Fail(const Error& cause) {
  if (failed_.exchange(true)) return;
  LogError("The DataNode stops: {}", cause.message());
  kill(getpid(), SIGTERM);
}

void ProcessExit::BoundStop(Duration drain) {
  constexpr std::chrono::seconds kPatience(10);
  std::thread([limit = drain + kPatience] {
    std::this_thread::sleep_for(limit);
    LogError("The DataNode exits without waiting for its disks any longer");
    std::_Exit(EXIT_FAILURE);
  }).detach();
}

}  // namespace weft::datanode
