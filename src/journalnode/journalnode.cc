#include "journalnode/journalnode.h"

#include <utility>

#include "common/log.h"
#include "common/site.h"
#include "common/thread_pool.h"
#include "daemon/http_site.h"
#include "daemon/pages/pages.h"
#include "journal/location.h"
#include "journalnode/journals.h"
#include "journalnode/memory.h"
#include "journalnode/server.h"
#include "journalnode/status.h"

namespace weft::journalnode {
namespace {

constexpr std::string_view kDirectoryKey = "dfs.journalnode.edits.dir";
constexpr std::chrono::seconds kInspectionPeriod(1);
// Each has a thread and a request's buffer, and the memory budget is small.
constexpr std::size_t kMaxHttpConnections = 32;

class JournalNode final : public Daemon {
 public:
  JournalNode(Disk& disk, std::string directory, std::unique_ptr<File> lock, const Memory& memory)
      : lock_(std::move(lock)),
        directory_(std::move(directory)),
        journals_(disk, SystemClock(), directory_, memory.journals) {}

  Result<void> Listen(const Address& address, const HttpSite& site, const Memory& memory) {
    ASSIGN_OR_RETURN(server_, Server::Listen(address, journals_, memory));
    address_ = {.host = address.host, .port = server_->port()};
    LogInfo("JournalNode listening on {}", address_.ToString());
    ASSIGN_OR_RETURN(http_, site.Bind("JournalNode", {.host_names = {address.host},
                                                      .max_connections = kMaxHttpConnections}));
    RETURN_IF_ERROR(journals_.LoadAll());
    std::vector<HttpRoute> routes = monitor::Routes("JournalNode", [this] { return Gather(); });
    AddPageRoutes("JournalNode", routes);
    http_->Serve(std::move(routes));
    return {};
  }

 private:
  std::unique_ptr<monitor::Status> Gather() {
    auto status = std::make_unique<JournalNodeStatus>();
    status->address = address_;
    status->directory = directory_;
    status->journals = journals_.Statuses();
    status->ports = {server_->Activity()};
    status->health = status->JudgeHealth();
    return status;
  }

  std::unique_ptr<File> lock_;
  const std::string directory_;
  Address address_;
  Journals journals_;
  PeriodicTask inspector_{"inspector", kInspectionPeriod, [this] { journals_.Inspect(); }};
  std::unique_ptr<Server> server_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace

Result<std::unique_ptr<Daemon>> Start(const Config& config) {
  return StartOnDisk(config, LocalDisk());
}

Result<std::unique_ptr<Daemon>> StartOnDisk(const Config& config, Disk& disk) {
  ASSIGN_OR_RETURN(Address address,
                   ListenAddress(config, "dfs.journalnode.rpc-address", kJournalNodePort));
  address.host = config.GetString("dfs.journalnode.rpc-bind-host", address.host);
  ASSIGN_OR_RETURN(const HttpSite site,
                   HttpSite::Load(config, "dfs.journalnode.http-address", kJournalNodeHttpPort,
                                  "dfs.journalnode.http-bind-host"));
  const std::string key = journal::NameNodeKey(config, kDirectoryKey);
  ASSIGN_OR_RETURN(const auto storage, StorageDirectories(config, key, "journalnode"));
  if (storage.size() > 1) {
    return Fail(Code::kInvalidArgument, "{} names several directories; it takes one", key);
  }
  ASSIGN_OR_RETURN(const Memory memory, Memory::From(config));
  const std::string& directory = storage.front().path;
  ASSIGN_OR_RETURN(std::unique_ptr<File> lock, LockDirectory(disk, directory));
  auto node = std::make_unique<JournalNode>(disk, directory, std::move(lock), memory);
  RETURN_IF_ERROR(node->Listen(address, site, memory));
  return node;
}

}  // namespace weft::journalnode
