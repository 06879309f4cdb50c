#include "datanode/server/control_service.h"

#include <unistd.h>

#include <csignal>

#include "common/log.h"
#include "common/site.h"
#include "hadoop/operator_calls.pb.h"
#include "hadoop/storage_report.pb.h"
#include "wire/socket_address.h"

namespace weft::datanode {
namespace {

struct StopOnRelease {
  ~StopOnRelease() { kill(getpid(), SIGTERM); }
};

bool IsSameServer(const Address& a, const Address& b) {
  if (a == b) return true;
  const auto first = wire::Resolve(a);
  const auto second = wire::Resolve(b);
  return first && second && first->Numeric() == second->Numeric();
}

Result<hadoop::Empty> TriggerBlockReport(const ControlledParts& parts,
                                         const wire::IpcCaller& caller,
                                         const hadoop::TriggerBlockReportRequest& request) {
  RETURN_IF_ERROR(parts.admin.RequireSuperuser(caller.user));
  std::optional<Address> only;
  if (request.has_name_node()) {
    ASSIGN_OR_RETURN(only, Address::Parse(request.name_node(), kNameNodePort));
  }
  bool found = false;
  for (std::size_t i = 0; i < parts.name_nodes.size(); ++i) {
    if (only && !IsSameServer(*only, parts.name_nodes[i])) continue;
    found = true;
    // Changes are sent as they happen, so an incremental report has nothing to add.
    if (!request.incremental()) parts.outboxes[i].RequestReport();
  }
  if (!found) return Fail(Code::kIo, "{} is no NameNode of this DataNode", request.name_node());
  return hadoop::Empty();
}

Result<hadoop::Empty> EvictWriters(const ControlledParts& parts, const wire::IpcCaller& caller,
                                   const hadoop::Empty& /*request*/) {
  RETURN_IF_ERROR(parts.admin.RequireSuperuser(caller.user));
  LogWarning("Evicting writers, as {} asks", caller.user);
  parts.dispatcher.EvictWriters();
  return hadoop::Empty();
}

void ShutDown(const ControlledParts& parts, const hadoop::ShutdownDatanodeRequest& request,
              const wire::Reply<hadoop::Empty>& reply) {
  const Result<void> allowed = parts.admin.RequireSuperuser(reply.caller().user);
  if (!allowed) return reply(allowed.error());
  if (!parts.owns_process) {
    return reply(Fail(Code::kUnsupported, "this DataNode is a part of another program"));
  }
  LogWarning("Shutting down, as {} asks", reply.caller().user);
  if (request.for_upgrade()) parts.succession.NoteUpgrade();
  // Not before the answer has left, or the caller would see only a broken connection.
  reply.KeepUntilSent(std::make_shared<StopOnRelease>());
  reply(hadoop::Empty());
}

}  // namespace

void ServeControl(const ControlledParts& parts, wire::IpcProtocol& protocol) {
  protocol.Serve<hadoop::TriggerBlockReportRequest, hadoop::Empty>(
      "triggerBlockReport", std::bind_front(TriggerBlockReport, parts));
  protocol.Serve<hadoop::Empty, hadoop::Empty>("evictWriters",
                                               std::bind_front(EvictWriters, parts));
  protocol.Serve<hadoop::Empty, hadoop::BalancerBandwidth>(
      "getBalancerBandwidth",
      [&limit = parts.move_limit](const wire::IpcCaller&, const hadoop::Empty&) {
        hadoop::BalancerBandwidth answer;
        answer.set_bytes_per_second(static_cast<std::int64_t>(limit.limit()));
        return answer;
      });
  protocol.ServeLater<hadoop::ShutdownDatanodeRequest, hadoop::Empty>(
      "shutdownDatanode", std::bind_front(ShutDown, parts));
}

}  // namespace weft::datanode
