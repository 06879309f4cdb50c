#include "datanode/datanode.h"

#include <algorithm>
#include <future>
#include <vector>

#include "client/block_reader.h"
#include "common/log.h"
#include "daemon/pages/pages.h"
#include "daemon/proxy_users.h"
#include "datanode/mover/disk_balancer.h"
#include "datanode/server/admin_service.h"
#include "datanode/server/client_service.h"
#include "datanode/server/control_service.h"
#include "datanode/server/disk_balancer_service.h"
#include "datanode/server/namenode_session.h"
#include "datanode/server/process_exit.h"
#include "datanode/server/server_settings.h"
#include "datanode/server/succession.h"
#include "datanode/status/status.h"
#include "datanode/transfer/dispatcher.h"
#include "datanode/transfer/loans.h"
#include "datanode/webhdfs/transfers.h"
#include "datanode/worker/scanner.h"

namespace weft::datanode {
namespace {

constexpr std::chrono::seconds kUploadEndPatience(1);
// For each disk. A stream asks for one or two at a time; more are those of streams that have ended.
constexpr std::size_t kMaxWaitingListings = 32;

class DataNode final : public Daemon {
 public:
  DataNode(ServerSettings settings, std::unique_ptr<ReplicaStore> store,
           std::shared_ptr<client::TransferContext> peers, Disk& disk, const Clock& clock,
           std::unique_ptr<ProcessExit> exit)
      : exit_(std::move(exit)),
        settings_(std::move(settings)),
        store_(std::move(store)),
        outboxes_(settings_.namenodes.size()),
        deleter_(*store_),
        buffers_(settings_.buffer_bytes, settings_.buffer_patience),
        limits_(clock),
        right_of_way_(clock),
        checker_(*store_,
                 [this](const DamagedReplica& replica) {
                   for (Outbox& outbox : outboxes_) outbox.AddDamage(replica);
                 }),
        scanner_({*store_, checker_, disk, clock, settings_.scan}, right_of_way_),
        disk_balancer_({*store_, checker_, clock, std::bind_front(&DataNode::MayArrive, this)},
                       disk),
        worker_(Worker::Make({.store = *store_,
                              .checker = checker_,
                              .buffers = buffers_,
                              .buffer_bytes = settings_.buffer_bytes,
                              .limits = limits_,
                              .right_of_way = right_of_way_,
                              .may_arrive = std::bind_front(&DataNode::MayArrive, this)},
                             settings_.worker)),
        tasks_(*worker_, settings_.worker.restore_threads),
        dispatcher_({.store = *store_,
                     .buffers = buffers_,
                     .clock = clock,
                     .timeouts = settings_.timeouts,
                     .peers = std::move(peers),
                     .right_of_way = right_of_way_,
                     .handover = succession_.handover(),
                     .meters = meters_,
                     .on_failed_read = std::bind_front(&Scanner::Suspect, &scanner_),
                     .loans = &loans_},
                    gate_),
        session_context_{.store = *store_,
                         .deleter = deleter_,
                         .listers = listers_,
                         .clock = clock,
                         .endpoints = settings_.endpoints,
                         .heartbeat_interval = settings_.heartbeat_interval,
                         .stopping = [this] { return stopping_.load(); },
                         .active_transfers = [this] { return transfers_->active_operations(); },
                         .repair_limit = [this] { return limits_.Lowest(); },
                         .move_limit = &limits_.moves} {
    store_->SetListener([this](const ReplicaChange& change) {
      loans_.Revoke(change.replica.id);
      checker_.NoteChange(change);
      for (Outbox& outbox : outboxes_) outbox.Add(change);
      scanner_.NoteChange(change);
    });
    store_->SetDiskListener([this](const DiskChange& change) {
      if (change.kind != DiskChange::Kind::kJoined) loans_.RevokeAll();
      for (Outbox& outbox : outboxes_) outbox.NoteDisk(change.disk_id);
      scanner_.NoteDisk(change);
      tasks_.NoteDisk(change);
      if (change.too_many_failed && exit_) exit_->Fail(*change.too_many_failed);
    });
  }

  // A striped writer never replaces a DataNode that it loses, so writers get time to finish, and
  // the sessions stay up to report what they finish. The rest are left to the next process.
  ~DataNode() override {
    if (exit_) ProcessExit::BoundStop(settings_.drain_patience);
    // WebHDFS uploads go through this DataNode, and once it had paused them they could not end.
    const auto uploads_due = std::chrono::steady_clock::now() + kUploadEndPatience;
    const auto http_ended = std::async(std::launch::async, [this] { http_.reset(); });
    tasks_.StopAll();
    disk_balancer_.Stop();
    stopping_ = true;
    for (Outbox& outbox : outboxes_) outbox.Wake();
    if (transfers_) transfers_->StopAdmitting();
    if (!succession_.skips_draining()) dispatcher_.AwaitWriters(settings_.drain_patience);
    http_ended.wait_until(uploads_due);
    if (exit_ && !exit_->failed()) succession_.Bequeath(store_->uuid());
    store_->SetListener({});
    store_->SetDiskListener({});
  }

  Result<void> Serve(const Config& config, ConfigSource reread) {
    const Clock& clock = session_context_.clock;
    RETURN_IF_ERROR(limits_.SetAll(config));
    RETURN_IF_ERROR(succession_.Configure(config));
    RETURN_IF_ERROR(disk_balancer_.Start(config));
    ASSIGN_OR_RETURN(admin_, AdminService::Open(config, std::move(reread), *store_, limits_,
                                                scanner_, LiveSettingsOf(disk_balancer_), clock));
    wire::IpcProtocol for_clients = ClientService(*store_, gate_, clock);
    admin_->AddTo(for_clients);
    ServeDiskBalancer(disk_balancer_, *admin_, for_clients);
    ServeControl({*admin_, dispatcher_, succession_, settings_.namenodes, outboxes_,
                  exit_ != nullptr, limits_.moves},
                 for_clients);
    ASSIGN_OR_RETURN(
        transfers_, wire::TransferServer::Start(settings_.transfer_server,
                                                std::bind_front(&Dispatcher::Serve, &dispatcher_)));
    wire::IpcServer::Options ipc_options = settings_.ipc_server;
    ASSIGN_OR_RETURN(ipc_options.authorize_proxy, FixedProxyCheck(config));
    ASSIGN_OR_RETURN(ipc_, wire::IpcServer::Start(ipc_options, {for_clients}));
    ASSIGN_OR_RETURN(
        http_, settings_.http.Bind("DataNode", {.host_names = {settings_.endpoints.host_name},
                                                .max_connections = webhdfs::kMaxConnections}));
    session_context_.describe =
        std::bind_front(DescribeCondition, std::cref(*store_), std::cref(meters_));
    session_context_.endpoints.http_port = http_->port();
    session_context_.endpoints.transfer_port = transfers_->port();
    session_context_.endpoints.ipc_port = ipc_->port();
    LogInfo("DataNode {} listens on {}, port {} for data and {} for IPC", store_->uuid(),
            settings_.transfer_server.address.host, transfers_->port(), ipc_->port());
    if (exit_) Succession::Inherit(store_->uuid(), *transfers_, dispatcher_);
    const auto on_join = [this](const std::string& pool) {
      gate_.AddPool(pool);
      scanner_.AddPool(pool);
    };
    for (std::size_t i = 0; i < outboxes_.size(); ++i) {
      sessions_.push_back(NameNodeSession::Start(session_context_, tasks_, on_join,
                                                 settings_.namenodes[i], outboxes_[i]));
    }
    std::vector<HttpRoute> routes = monitor::Routes("DataNode", [this] { return Gather(); });
    AddPageRoutes("DataNode", routes);
    http_->Mount(WebHdfsApi(config, buffers_));
    http_->Serve(std::move(routes));
    return {};
  }

 private:
  // A NameNode whose outbox overflowed would miss replicas until its next report. And a deletion
  // that still waits for a disk was not meant for a replica that returns there.
  bool MayArrive(const std::string& disk_id) {
    const auto lags = [](Outbox& outbox) { return outbox.Backlog() > Outbox::kMaxChanges / 8; };
    return std::ranges::none_of(outboxes_, lags) &&
           deleter_.Submitted(disk_id) <= deleter_.Finished(disk_id);
  }

  std::unique_ptr<monitor::Status> Gather() {
    auto status = std::make_unique<DataNodeStatus>();
    status->uuid = store_->uuid();
    status->endpoints = session_context_.endpoints;
    status->host = status->endpoints.host_name;
    for (const auto& session : sessions_) status->namenodes.push_back(session->status());
    status->disks = store_->Statuses();
    status->transfers = transfers_->active_operations();
    status->TakeTransfers(meters_);
    status->repairs = tasks_.repairs();
    status->checks = checker_.totals();
    status->disk_balancer = disk_balancer_.Progress();
    status->ports = {ipc_->Activity()};
    status->health = status->JudgeHealth();
    return status;
  }

  // Each uses only those above it, and they stop from the bottom up.
  const std::unique_ptr<ProcessExit> exit_;  // Null unless the process is this DataNode's own.
  const ServerSettings settings_;
  const std::unique_ptr<ReplicaStore> store_;
  std::vector<Outbox> outboxes_;
  std::atomic<bool> stopping_ = false;
  Succession succession_;
  Gate gate_;
  Deleter deleter_;
  DiskThreads listers_{"report", kMaxWaitingListings};
  BufferBudget buffers_;
  RepairLimits limits_;
  RightOfWay right_of_way_;
  ReplicaChecker checker_;
  Scanner scanner_;
  DiskBalancer disk_balancer_;
  const std::unique_ptr<Worker> worker_;
  TaskRunner tasks_;
  TransferMeters meters_;
  Loans loans_;
  Dispatcher dispatcher_;
  std::unique_ptr<wire::TransferServer> transfers_;
  std::unique_ptr<AdminService> admin_;
  std::unique_ptr<wire::IpcServer> ipc_;
  SessionContext session_context_;
  std::vector<std::unique_ptr<NameNodeSession>> sessions_;
  std::unique_ptr<HttpServer> http_;
};

// Toward its peers a DataNode is a client, but with a setting of its own for how it names them.
Result<std::shared_ptr<client::TransferContext>> PeerContext(Config config,
                                                             const std::string& uuid) {
  ASSIGN_OR_RETURN(const bool by_name, config.GetBool("dfs.datanode.use.datanode.hostname", false));
  RETURN_IF_ERROR(config.Set("dfs.client.use.datanode.hostname", by_name ? "true" : "false"));
  return client::MakeTransferContext(config, "DataNode_" + uuid);
}

Result<std::unique_ptr<Daemon>> StartDataNode(const Config& config, Disk& disk, const Clock& clock,
                                              ConfigSource reread,
                                              std::unique_ptr<ProcessExit> exit) {
  ASSIGN_OR_RETURN(ServerSettings settings, ServerSettings::From(config));
  ASSIGN_OR_RETURN(std::unique_ptr<ReplicaStore> store, ReplicaStore::Open(config, disk));
  ASSIGN_OR_RETURN(std::shared_ptr<client::TransferContext> peers,
                   PeerContext(config, store->uuid()));
  auto node = std::make_unique<DataNode>(std::move(settings), std::move(store), std::move(peers),
                                         disk, clock, std::move(exit));
  RETURN_IF_ERROR(node->Serve(config, std::move(reread)));
  return node;
}

}  // namespace

Result<std::unique_ptr<Daemon>> Start(const Config& config, ConfigSource reread) {
  return StartDataNode(config, LocalDisk(), SystemClock(), std::move(reread),
                       std::make_unique<ProcessExit>());
}

Result<std::unique_ptr<Daemon>> StartOn(const Config& config, Disk& disk, const Clock& clock,
                                        ConfigSource reread) {
  return StartDataNode(config, disk, clock, std::move(reread), nullptr);
}

}  // namespace weft::datanode
