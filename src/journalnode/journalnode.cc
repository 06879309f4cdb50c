#include "journalnode/journalnode.h"

#include <utility>

#include "common/log.h"
#include "common/site.h"
#include "common/thread_pool.h"
#include "journal/location.h"
#include "journalnode/journals.h"
#include "journalnode/memory.h"
#include "journalnode/server.h"

namespace weft::journalnode {
namespace {

constexpr std::string_view kDirectoryKey = "dfs.journalnode.edits.dir";
constexpr std::chrono::seconds kInspectionPeriod(1);

class JournalNode final : public Daemon {
 public:
  JournalNode(Disk& disk, std::string directory, std::unique_ptr<File> lock, const Memory& memory)
      : lock_(std::move(lock)),
        journals_(disk, SystemClock(), std::move(directory), memory.journals) {}

  Result<void> Listen(const Address& address, const Memory& memory) {
    ASSIGN_OR_RETURN(server_, Server::Listen(address, journals_, memory));
    LogInfo("JournalNode listening on {}", Address{address.host, server_->port()}.ToString());
    journals_.LoadAll();
    return {};
  }

 private:
  std::unique_ptr<File> lock_;
  Journals journals_;
  PeriodicTask inspector_{"inspector", kInspectionPeriod, [this] { journals_.Inspect(); }};
  std::unique_ptr<Server> server_;
};

}  // namespace

Result<std::unique_ptr<Daemon>> Start(const Config& config) {
  return StartOnDisk(config, LocalDisk());
}

Result<std::unique_ptr<Daemon>> StartOnDisk(const Config& config, Disk& disk) {
  ASSIGN_OR_RETURN(Address address,
                   ListenAddress(config, "dfs.journalnode.rpc-address", kJournalNodePort));
  address.host = config.GetString("dfs.journalnode.rpc-bind-host", address.host);
  const std::string key = journal::NameNodeKey(config, kDirectoryKey);
  ASSIGN_OR_RETURN(const auto storage, StorageDirectories(config, key, "journalnode"));
  if (storage.size() > 1) {
    return Fail(Code::kInvalidArgument, "{} names several directories; it takes one", key);
  }
  ASSIGN_OR_RETURN(const Memory memory, Memory::From(config));
  const std::string& directory = storage.front().path;
  ASSIGN_OR_RETURN(std::unique_ptr<File> lock, LockDirectory(disk, directory));
  auto node = std::make_unique<JournalNode>(disk, directory, std::move(lock), memory);
  RETURN_IF_ERROR(node->Listen(address, memory));
  return node;
}

}  // namespace weft::journalnode
