#include "namenode/namenode.h"

#include <absl/strings/ascii.h>

#include "common/host.h"
#include "common/log.h"
#include "common/nameservice.h"
#include "daemon/grpc.h"
#include "namenode/server/client_protocol.h"
#include "wire/ipc_server.h"

namespace weft::namenode {
namespace {

// Members stop in reverse order: first the port, last the namespace.
struct RunningNameNode final : Daemon {
  std::unique_ptr<Namespace> names;
  std::unique_ptr<GrpcServer> data_nodes;
  std::unique_ptr<wire::IpcServer> clients;
};

Result<Address> NameNodeListenAddress(const Config& config) {
  ASSIGN_OR_RETURN(const Nameservice nameservice, LocalNameservice(config));
  const std::vector<Address> addresses = nameservice.Addresses();
  if (addresses.size() != 1) {
    return Fail(Code::kUnsupported, "{} NameNodes are configured; several are not supported yet",
                addresses.size());
  }
  Address address = addresses.front();
  address.host = config.GetString("dfs.namenode.rpc-bind-host", address.host);
  return address;
}

Result<proto::NamespaceIdentity> NewIdentity(const std::optional<std::string>& cluster_id) {
  constexpr std::size_t kMaxClusterIdBytes = 255;
  if (cluster_id && (cluster_id->empty() || cluster_id->size() > kMaxClusterIdBytes ||
                     !std::ranges::all_of(*cluster_id, absl::ascii_isgraph))) {
    return Fail(Code::kInvalidArgument,
                "a cluster id is 1 to {} printable ASCII characters, without spaces",
                kMaxClusterIdBytes);
  }
  proto::NamespaceIdentity identity;
  identity.set_version(kNamespaceVersion);
  identity.set_cluster_id(cluster_id.value_or("CID-" + RandomUuid()));
  identity.set_pool_id("BP-" + RandomUuid());
  return identity;
}

}  // namespace

Result<std::unique_ptr<Daemon>> Start(const Config& config) {
  wire::IpcServer::Options options;
  ASSIGN_OR_RETURN(options.address, NameNodeListenAddress(config));
  ASSIGN_OR_RETURN(options.handler_threads,
                   config.GetInt("dfs.namenode.handler.count", 10, 1, 4096));

  auto node = std::make_unique<RunningNameNode>();
  ASSIGN_OR_RETURN(node->names, Namespace::Open(config, LocalDisk(), SystemClock()));
  ASSIGN_OR_RETURN(node->data_nodes, GrpcServer::WithoutPort(node->names->blocks().service()));
  options.adopt_grpc = [&server = *node->data_nodes](Fd connection) {
    server.Adopt(std::move(connection));
  };
  std::vector<wire::IpcProtocol> protocols;
  protocols.push_back(ClientProtocol(*node->names));
  ASSIGN_OR_RETURN(node->clients, wire::IpcServer::Start(options, std::move(protocols)));
  LogInfo("NameNode listening on {}",
          Address{.host = options.address.host, .port = node->clients->port()}.ToString());
  return node;
}

Result<bool> HoldsData(const Config& config) {
  ASSIGN_OR_RETURN(const NameDirectory directory, NameDirectory::Find(config, LocalDisk()));
  ASSIGN_OR_RETURN(const bool holds_data, directory.HoldsData());
  if (holds_data) return true;
  return journal::IsFormatted(config, LocalDisk());
}

Result<std::string> Format(const Config& config, const std::optional<std::string>& cluster_id) {
  ASSIGN_OR_RETURN(const Settings settings, Settings::Load(config));
  ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, NewIdentity(cluster_id));
  ASSIGN_OR_RETURN(NameDirectory directory, NameDirectory::Find(config, LocalDisk()));
  RETURN_IF_ERROR(directory.Lock());
  // The journal goes first: if a JournalNode is out of reach, the old namespace is still whole.
  RETURN_IF_ERROR(journal::Format(config, LocalDisk(), identity.cluster_id()));
  RETURN_IF_ERROR(directory.Format(identity, FirstEdit(settings, SystemClock())));
  return identity.cluster_id();
}

}  // namespace weft::namenode
