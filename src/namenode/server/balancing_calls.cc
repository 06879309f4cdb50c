#include "namenode/server/balancing_calls.h"

#include "common/format_version.h"
#include "hadoop/storage_report.pb.h"
#include "namenode/blocks/balance/balancing.h"
#include "namenode/namespace/permissions.h"
#include "namenode/store/upgrade.h"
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

template <typename Request, typename Response>
void ServeToSuperuser(Namespace& names, wire::IpcProtocol& protocol, std::string_view method,
                      Result<Response> (*answer)(const Request&, const wire::IpcCaller&, View&)) {
  protocol.ServeLater<Request, Response>(
      method, [&names, answer](Request request, const wire::Reply<Response>& reply) {
        names.Read(
            names.users().Identify(reply.caller().user, reply.caller().ip),
            [answer, request = std::move(request), reply](View& view) {
              const Result<void> allowed = RequireSuperuser(view);
              reply(allowed ? answer(request, reply.caller(), view) : allowed.error());
            },
            [reply](const Error& error) { reply(error); });
      });
}

}  // namespace

void ServeBalancing(Namespace& names, wire::IpcProtocol& protocol) {
  ServeToSuperuser(names, protocol, "getDatanodeStorageReport", GetStorageReports);
  ServeToSuperuser(names, protocol, "setBalancerBandwidth", SetBalancerBandwidth);
  ServeToSuperuser(names, protocol, "balance", HoldBalancingRun);
}

}  // namespace weft::namenode
