#include "namenode/namenode.h"

#include "common/log.h"
#include "daemon/grpc.h"
#include "daemon/memory.h"
#include "daemon/proxy_users.h"
#include "namenode/audit/commands.h"
#include "namenode/checkpoint/service.h"
#include "namenode/fsck/service.h"
#include "namenode/ha/steward.h"
#include "namenode/server/balancing_calls.h"
#include "namenode/server/client_protocol.h"
#include "namenode/server/data_node_admin.h"
#include "namenode/server/ha_protocols.h"
#include "namenode/server/http_service.h"
#include "namenode/server/tool_greeting.h"
#include "namenode/server/upgrade_calls.h"
#include "namenode/server/user_protocols.h"
#include "namenode/webhdfs/service.h"
#include "wire/clock_probe.h"
#include "wire/ipc_server.h"

namespace weft::namenode {
namespace {

// Members stop in reverse order: first the ports, last the namespace.
struct RunningNameNode final : Daemon {
  ~RunningNameNode() override {
    if (roles) roles->Retire();
  }

  Config config;
  ConfigSource reread;
  Ensemble ensemble;
  Auditor auditor;
  std::unique_ptr<Namespace> names;
  std::optional<Peers> peers;
  std::optional<Roles> roles;
  std::optional<Steward> steward;
  std::optional<HaProtocols> ha;
  std::unique_ptr<GrpcServer> data_nodes;
  std::vector<std::unique_ptr<wire::IpcServer>> servers;
  std::unique_ptr<HttpServer> http;
};

Participation ParticipationOf(const RunningNameNode& node) {
  return {.has_peers = !node.ensemble.peers.empty(),
          .stance = node.ensemble.StanceAtRest(node.ensemble.starts_as_observer),
          .open_journal = [&node](const std::string& cluster_id) {
            return journal::Journal::Open(node.config, LocalDisk(), SystemClock(), cluster_id,
                                          node.ensemble.name);
          }};
}

Result<std::vector<wire::IpcProtocol>> ProtocolsOf(RunningNameNode& node) {
  Namespace& names = *node.names;
  wire::IpcProtocol for_clients = ClientProtocol(names, node.auditor.on());
  ServeDataNodeAdmin(names, node.reread, for_clients);
  ServeBalancing(names, for_clients);
  ServeUpgrades(names, for_clients);
  wire::ServeClock(SystemClock(), for_clients);
  RETURN_IF_ERROR(fsck::ServeListCorruptFileBlocks(node.config, names, for_clients));
  ASSIGN_OR_RETURN(node.http, BindHttp(node.config, node.ensemble, names, for_clients));
  ASSIGN_OR_RETURN(wire::IpcProtocol checkpoints,
                   CheckpointProtocol({.config = node.config,
                                       .directory = names.directory(),
                                       .store = names.store(),
                                       .users = names.users(),
                                       .clock = SystemClock(),
                                       .identity = [&names] { return names.identity(); }},
                                      for_clients));
  std::vector protocols{std::move(for_clients),     std::move(checkpoints),
                        node.ha->Hadoop(),          node.ha->Weft(),
                        GetGroupsProtocol(names),   RefreshGroupsProtocol(names, node.reread),
                        ToolGreetingProtocol(names)};
  for (wire::IpcProtocol& protocol : protocols)
    AuditCalls(node.auditor, names.services(), protocol);
  ASSIGN_OR_RETURN(HttpApi web, WebHdfsApi(node.config, node.ensemble, names, protocols.front()));
  node.http->Mount(std::move(web));
  return protocols;
}

// As in Hadoop, -upgrade makes this one the active even where failover is by hand.
Result<void> PrepareUpgradeAsActive(RunningNameNode& node) {
  Standing& standing = node.names->standing();
  if (!standing.has_namespace() || standing.observing()) {
    return Fail(Code::kInvalidArgument, "-upgrade needs a formatted NameNode that is no observer");
  }
  standing.journal().SetStance(journal::Stance::kCandidate);
  Result<void> prepared = PrepareUpgradeAtStart(*node.names);
  standing.journal().SetStance(node.ensemble.StanceAtRest(/*observing=*/false));
  return prepared;
}

Result<void> Listen(RunningNameNode& node, std::size_t handler_threads) {
  ASSIGN_OR_RETURN(node.data_nodes, GrpcServer::WithoutPort(node.names->blocks().service()));
  ASSIGN_OR_RETURN(const std::vector<wire::IpcProtocol> protocols, ProtocolsOf(node));
  ASSIGN_OR_RETURN(const NameNodeMemory memory, NameNodeMemory::From(node.config));
  wire::IpcServer::Options options{.handler_threads = handler_threads,
                                   .max_arriving_bytes = memory.arriving_bytes};
  options.adopt_grpc = [&server = *node.data_nodes](Fd connection) {
    server.Adopt(std::move(connection));
  };
  options.authorize_proxy = node.names->users().proxies().AsCheck();
  options.state_id = [&standing = node.names->standing()] {
    return static_cast<std::int64_t>(standing.state_id().value());
  };
  for (const Address& address : node.ensemble.listen_addresses) {
    options.address = address;
    ASSIGN_OR_RETURN(auto server, wire::IpcServer::Start(options, protocols));
    LogInfo("NameNode listening on {}",
            Address{.host = address.host, .port = server->port()}.ToString());
    node.servers.push_back(std::move(server));
  }
  return ServeHttp(
      {node.config, node.ensemble, *node.names, *node.peers, node.servers, node.auditor},
      *node.http);
}

}  // namespace

Result<std::unique_ptr<Daemon>> Start(const Config& config, ConfigSource reread, StartMode mode,
                                      AuditTrail audit) {
  auto node = std::make_unique<RunningNameNode>();
  node->config = config;
  node->reread = std::move(reread);
  ASSIGN_OR_RETURN(node->auditor, Auditor::From(config, std::move(audit)));
  ASSIGN_OR_RETURN(node->ensemble, Ensemble::Load(config));
  ASSIGN_OR_RETURN(const std::size_t handler_threads,
                   config.GetInt("dfs.namenode.handler.count", 10, 1, 4096));
  ASSIGN_OR_RETURN(node->names,
                   Namespace::Open(config, LocalDisk(), SystemClock(), ParticipationOf(*node)));
  node->peers.emplace(node->ensemble.peers, *node->names);
  node->roles.emplace(node->ensemble, *node->names, *node->peers);
  node->steward.emplace(node->ensemble, *node->names, *node->peers, *node->roles);
  node->ha.emplace(*node->names, *node->roles);
  if (mode == StartMode::kUpgrade) RETURN_IF_ERROR(PrepareUpgradeAsActive(*node));
  RETURN_IF_ERROR(Listen(*node, handler_threads));
  return node;
}

}  // namespace weft::namenode
