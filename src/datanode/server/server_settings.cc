#include "datanode/server/server_settings.h"

#include <chrono>

#include "client/settings.h"
#include "common/host.h"
#include "common/nameservice.h"
#include "common/site.h"
#include "daemon/memory.h"
#include "wire/socket_address.h"

namespace weft::datanode {
namespace {

// No call to a DataNode is large.
constexpr std::size_t kMaxArrivingIpcBytes = 8 * kMiB;

Result<Endpoints> AdvertisedEndpoints(const Config& config, const Address& transfer) {
  Endpoints endpoints;
  ASSIGN_OR_RETURN(const wire::SocketAddress bound, wire::Resolve(transfer));
  const std::string ip = bound.Numeric().host;
  if (ip != "0.0.0.0" && ip != "::") endpoints.ip = ip;
  // A client that dials the machine's name would not reach a DataNode on loopback.
  endpoints.host_name =
      config.GetString("dfs.datanode.hostname", bound.IsLoopback() ? "localhost" : HostName());
  return endpoints;
}

Result<wire::TransferServer::Options> TransferServerOptions(const Config& config,
                                                            Duration io_timeout) {
  wire::TransferServer::Options options;
  options.io_timeout = io_timeout;
  ASSIGN_OR_RETURN(options.address,
                   ListenAddress(config, "dfs.datanode.address", kDataTransferPort));
  ASSIGN_OR_RETURN(options.max_operations,
                   config.GetInt("dfs.datanode.max.transfer.threads", 4096, 1, INT32_MAX));
  ASSIGN_OR_RETURN(options.keep_alive,
                   config.GetDuration("dfs.datanode.socket.reuse.keepalive",
                                      std::chrono::seconds(4), std::chrono::milliseconds(1)));
  // As in Hadoop, the clients' settings say whether a DataNode listens there.
  ASSIGN_OR_RETURN(const auto local, client::LocalReadSettings::From(config));
  options.socket_path = local.socket_path;
  return options;
}

}  // namespace

Result<ServerSettings> ServerSettings::From(const Config& config) {
  using std::chrono::seconds;
  ServerSettings settings;
  ASSIGN_OR_RETURN(settings.timeouts, TransferTimeouts::From(config));
  ASSIGN_OR_RETURN(settings.transfer_server,
                   TransferServerOptions(config, settings.timeouts.socket_timeout));
  ASSIGN_OR_RETURN(const TransferMemory memory, TransferMemory::From(config));
  if (memory.transfers < settings.transfer_server.max_operations) {
    settings.transfer_server.max_operations = memory.transfers;
    settings.transfer_server.limit_source = "its memory budget, HADOOP_HEAPSIZE_MAX";
  }
  settings.buffer_bytes = memory.buffer_bytes;
  // The writer then hears the cause before it gives up on this node.
  settings.buffer_patience = settings.timeouts.socket_timeout / 4;
  ASSIGN_OR_RETURN(settings.ipc_server.address,
                   ListenAddress(config, "dfs.datanode.ipc.address", kDataNodeIpcPort));
  ASSIGN_OR_RETURN(settings.ipc_server.handler_threads,
                   config.GetInt("dfs.datanode.handler.count", 10, 1, 1024));
  settings.ipc_server.max_arriving_bytes = kMaxArrivingIpcBytes;
  ASSIGN_OR_RETURN(settings.http,
                   HttpSite::Load(config, "dfs.datanode.http.address", kDataNodeHttpPort));
  ASSIGN_OR_RETURN(settings.endpoints,
                   AdvertisedEndpoints(config, settings.transfer_server.address));
  ASSIGN_OR_RETURN(const Nameservice nameservice, LocalNameservice(config));
  settings.namenodes = nameservice.Addresses();
  ASSIGN_OR_RETURN(settings.drain_patience,
                   config.GetDuration("weft.datanode.drain.timeout", seconds(3), seconds(1)));
  ASSIGN_OR_RETURN(settings.heartbeat_interval,
                   config.GetDuration("dfs.heartbeat.interval", seconds(3), seconds(1)));
  if (settings.heartbeat_interval <= Duration::zero()) {
    return Fail(Code::kInvalidArgument, "dfs.heartbeat.interval must be at least 1ms");
  }
  ASSIGN_OR_RETURN(settings.worker, WorkerSettings::From(config));
  ASSIGN_OR_RETURN(settings.scan, ScanSettings::From(config));
  return settings;
}

}  // namespace weft::datanode
