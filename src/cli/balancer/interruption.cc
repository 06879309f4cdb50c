#include "cli/balancer/interruption.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

namespace weft::cli {
namespace {

constexpr std::chrono::milliseconds kInterruptionPollPeriod{100};

std::atomic<bool> interruption_caught = false;

}  // namespace

void CatchInterruptions() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interruption_caught = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

bool WasInterrupted() { return interruption_caught; }

void PauseUnlessInterrupted(Duration pause) {
  const Instant end = SystemClock().Now() + pause;
  for (Instant now; !WasInterrupted() && (now = SystemClock().Now()) < end;) {
    std::this_thread::sleep_for(std::min<Duration>(end - now, kInterruptionPollPeriod));
  }
}

}  // namespace weft::cli
