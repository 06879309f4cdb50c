#include "namenode/server/balancing_calls.h"

#include "common/format_version.h"
#include "hadoop/storage_report.pb.h"
#include "namenode/blocks/balance/balancing.h"
#include "namenode/namespace/permissions.h"
#include "namenode/store/upgrade.h"
#include "namenode/tiering/service.h"
#include "weft/balancer.pb.h"

namespace weft::namenode {
namespace {

Result<hadoop::DatanodeStorageReports> GetStorageReports(
    const hadoop::GetDatanodeReportRequest& request, const wire::IpcCaller& /*caller*/,
    View& view) {
  return view.blocks().StorageReports(request.type());
}

Result<hadoop::Empty> SetBalancerBandwidth(const hadoop::BalancerBandwidth& request,
                                           const wire::IpcCaller& /*caller*/, View& view) {
  // Hadoop ignores 0. Whoever meant it as a pause must not be left to believe that it is one.
  if (request.bytes_per_second() <= 0) {
    return Fail(Code::kIo,
                "the bandwidth must be at least 1 byte a second; to pause the balancer, "
                "stop it");
  }
  view.blocks().balancing().SetBandwidth(request.bytes_per_second());
  return hadoop::Empty();
}

Result<proto::BalanceResponse> HoldBalancingRun(const proto::BalanceRequest& request,
                                                const wire::IpcCaller& caller, View& view) {
  RETURN_IF_ERROR(
      CheckVersion("the balancer's protocol", request.version(), proto::BALANCER_PROTOCOL_CURRENT));
  ASSIGN_OR_RETURN(const auto upgrade, FindUpgrade(view.rows()));
  if (upgrade && !request.terms().during_upgrade() && !request.ends()) {
    proto::BalanceResponse refusal;
    refusal.set_state(proto::BalanceResponse::UPGRADING);
    return refusal;
  }
  return view.blocks().balancing().Hold(request, fmt::format("{} at {}", caller.user, caller.ip));
}

Result<proto::MoveResponse> HoldMoverRun(TieringService& service, const proto::MoveRequest& request,
                                         const wire::IpcCaller& caller) {
  RETURN_IF_ERROR(
      CheckVersion("the mover's protocol", request.version(), proto::MOVER_PROTOCOL_CURRENT));
  return service.Hold(request, fmt::format("{} at {}", caller.user, caller.ip));
}

template <typename Request, typename Response>
using SuperuserAnswer =
    std::function<Result<Response>(const Request&, const wire::IpcCaller&, View&)>;

template <typename Request, typename Response>
void ServeToSuperuser(Namespace& names, wire::IpcProtocol& protocol, std::string_view method,
                      SuperuserAnswer<Request, Response> answer) {
  const auto owned = std::make_shared<SuperuserAnswer<Request, Response>>(std::move(answer));
  protocol.ServeLater<Request, Response>(
      method, [&names, owned](Request request, const wire::Reply<Response>& reply) {
        names.Read(
            names.users().Identify(reply.caller().user, reply.caller().ip),
            // A parked call lasts as long as the namespace, which what answers it must not.
            [weak = std::weak_ptr(owned), request = std::move(request), reply](View& view) {
              const auto served = weak.lock();
              if (!served) return reply(Fail(Code::kRetryLater, "the NameNode is stopping"));
              const Result<void> allowed = RequireSuperuser(view);
              reply(allowed ? (*served)(request, reply.caller(), view) : allowed.error());
            },
            [reply](const Error& error) { reply(error); });
      });
}

}  // namespace

void ServeBalancing(Namespace& names, wire::IpcProtocol& protocol) {
  ServeToSuperuser(names, protocol, "getDatanodeStorageReport", std::function(GetStorageReports));
  ServeToSuperuser(names, protocol, "setBalancerBandwidth", std::function(SetBalancerBandwidth));
  ServeToSuperuser(names, protocol, "balance", std::function(HoldBalancingRun));
  ServeToSuperuser<proto::MoveRequest, proto::MoveResponse>(
      names, protocol, "move",
      [service = std::make_shared<TieringService>(names)](const auto& request, const auto& caller,
                                                          View& /*view*/) {
        return HoldMoverRun(*service, request, caller);
      });
}

}  // namespace weft::namenode
