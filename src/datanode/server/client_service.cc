#include "datanode/server/client_service.h"

#include <chrono>

#include "common/version.h"
#include "hadoop/client_datanode.pb.h"
#include "wire/clock_probe.h"

namespace weft::datanode {
namespace {

Result<hadoop::GetReplicaVisibleLengthResponse> VisibleLength(
    ReplicaStore& store, const Gate& gate, const wire::IpcCaller& caller,
    const hadoop::GetReplicaVisibleLengthRequest& request) {
  RETURN_IF_ERROR(gate.Admit({.caller_ip = caller.ip,
                              .block = request.block(),
                              .token = hadoop::Token::default_instance(),
                              .mode = AccessMode::kRead}));
  ASSIGN_OR_RETURN(const std::unique_ptr<ReplicaReader> replica,
                   store.Read(NameOf(request.block())));
  hadoop::GetReplicaVisibleLengthResponse response;
  response.set_length(replica->visible_length());
  return response;
}

hadoop::GetDatanodeInfoResponse LocalInfo(Duration uptime) {
  hadoop::GetDatanodeInfoResponse response;
  hadoop::DatanodeLocalInfo& info = *response.mutable_local_info();
  info.set_software_version(std::string(Version()));
  info.set_config_version(fmt::format("core-{0},hdfs-{0}", Version()));
  info.set_uptime(std::chrono::floor<std::chrono::seconds>(uptime).count());
  return response;
}

}  // namespace

wire::IpcProtocol ClientService(ReplicaStore& store, const Gate& gate, const Clock& clock) {
  wire::IpcProtocol protocol(wire::kClientDatanodeProtocol);
  protocol.Serve<hadoop::GetReplicaVisibleLengthRequest, hadoop::GetReplicaVisibleLengthResponse>(
      "getReplicaVisibleLength", std::bind_front(VisibleLength, std::ref(store), std::cref(gate)));
  protocol.Serve<hadoop::Empty, hadoop::GetDatanodeInfoResponse>(
      "getDatanodeInfo",
      [&clock, started = clock.Now()](const wire::IpcCaller&, const hadoop::Empty&) {
        return LocalInfo(clock.Now() - started);
      });
  wire::ServeClock(clock, protocol);
  for (const std::string_view method :
       {"deleteBlockPool", "getBlockLocalPathInfo", "refreshNamenodes"}) {
    protocol.Refuse(method);
  }
  return protocol;
}

}  // namespace weft::datanode
