#include "datanode/datanode.h"

#include <vector>

#include "client/block_reader.h"
#include "common/log.h"
#include "datanode/server/client_service.h"
#include "datanode/server/namenode_session.h"
#include "datanode/server/server_settings.h"
#include "datanode/transfer/dispatcher.h"

namespace weft::datanode {
namespace {

class DataNode final : public Daemon {
 public:
  DataNode(ServerSettings settings, std::unique_ptr<ReplicaStore> store,
           std::shared_ptr<client::TransferContext> peers, const Clock& clock)
      : settings_(std::move(settings)),
        store_(std::move(store)),
        outboxes_(settings_.namenodes.size()),
        deleter_(*store_),
        buffers_(settings_.buffer_bytes, settings_.buffer_patience),
        dispatcher_({.store = *store_,
                     .buffers = buffers_,
                     .clock = clock,
                     .timeouts = settings_.timeouts,
                     .peers = std::move(peers)},
                    gate_),
        session_context_{.store = *store_,
                         .deleter = deleter_,
                         .gate = gate_,
                         .clock = clock,
                         .endpoints = settings_.endpoints,
                         .heartbeat_interval = settings_.heartbeat_interval,
                         .active_transfers = [this] { return transfers_->active_operations(); }} {
    store_->SetListener([this](const ReplicaChange& change) {
      for (Outbox& outbox : outboxes_) outbox.Add(change);
    });
  }

  // A striped writer never replaces a DataNode that it loses, so writers get time to finish, and
  // the sessions stay up to report what they finish.
  ~DataNode() override {
    if (transfers_) transfers_->StopAdmitting();
    dispatcher_.AwaitWriters(settings_.drain_patience);
    store_->SetListener({});
  }

  Result<void> Serve() {
    ASSIGN_OR_RETURN(
        transfers_, wire::TransferServer::Start(settings_.transfer_server,
                                                std::bind_front(&Dispatcher::Serve, &dispatcher_)));
    ASSIGN_OR_RETURN(
        ipc_, wire::IpcServer::Start(settings_.ipc_server,
                                     {ClientService(*store_, gate_, session_context_.clock)}));
    session_context_.endpoints.transfer_port = transfers_->port();
    session_context_.endpoints.ipc_port = ipc_->port();
    LogInfo("DataNode {} listens on {}, port {} for data and {} for IPC", store_->uuid(),
            settings_.transfer_server.address.host, transfers_->port(), ipc_->port());
    for (std::size_t i = 0; i < outboxes_.size(); ++i) {
      sessions_.push_back(
          NameNodeSession::Start(session_context_, settings_.namenodes[i], outboxes_[i]));
    }
    return {};
  }

 private:
  // Each uses only those above it, and they stop from the bottom up.
  const ServerSettings settings_;
  const std::unique_ptr<ReplicaStore> store_;
  std::vector<Outbox> outboxes_;
  Gate gate_;
  Deleter deleter_;
  BufferBudget buffers_;
  Dispatcher dispatcher_;
  std::unique_ptr<wire::TransferServer> transfers_;
  std::unique_ptr<wire::IpcServer> ipc_;
  SessionContext session_context_;
  std::vector<std::unique_ptr<NameNodeSession>> sessions_;
};

// Toward its peers a DataNode is a client, but with a setting of its own for how it names them.
Result<std::shared_ptr<client::TransferContext>> PeerContext(Config config,
                                                             const std::string& uuid) {
  ASSIGN_OR_RETURN(const bool by_name, config.GetBool("dfs.datanode.use.datanode.hostname", false));
  RETURN_IF_ERROR(config.Set("dfs.client.use.datanode.hostname", by_name ? "true" : "false"));
  return client::MakeTransferContext(config, "DataNode_" + uuid);
}

}  // namespace

Result<std::unique_ptr<Daemon>> Start(const Config& config) {
  return StartOn(config, LocalDisk(), SystemClock());
}

Result<std::unique_ptr<Daemon>> StartOn(const Config& config, Disk& disk, const Clock& clock) {
  ASSIGN_OR_RETURN(ServerSettings settings, ServerSettings::From(config));
  ASSIGN_OR_RETURN(std::unique_ptr<ReplicaStore> store, ReplicaStore::Open(config, disk));
  ASSIGN_OR_RETURN(std::shared_ptr<client::TransferContext> peers,
                   PeerContext(config, store->uuid()));
  auto node =
      std::make_unique<DataNode>(std::move(settings), std::move(store), std::move(peers), clock);
  RETURN_IF_ERROR(node->Serve());
  return node;
}

}  // namespace weft::datanode
