#include "datanode/server/disk_balancer_service.h"

#include "common/text.h"
#include "datanode/mover/disk_balancer.h"
#include "hadoop/disk_balancer.pb.h"

namespace weft::datanode {
namespace {

Result<hadoop::Empty> SubmitDiskPlan(DiskBalancer& disks,
                                     const hadoop::SubmitDiskBalancerPlanRequest& request) {
  RETURN_IF_ERROR(disks.Submit({.id = request.plan_id(),
                                .json = request.plan(),
                                .file = request.plan_file(),
                                .version = request.plan_version(),
                                .forced = request.ignore_date_check()}));
  return hadoop::Empty();
}

Result<hadoop::Empty> CancelDiskPlan(DiskBalancer& disks,
                                     const hadoop::CancelDiskBalancerPlanRequest& request) {
  RETURN_IF_ERROR(disks.Cancel(request.plan_id()));
  return hadoop::Empty();
}

Result<hadoop::DiskBalancerPlanStatus> QueryDiskPlan(DiskBalancer& disks,
                                                     const hadoop::Empty& /*request*/) {
  const balancer::PlanStatus status = disks.status();
  hadoop::DiskBalancerPlanStatus response;
  response.set_result(static_cast<std::uint32_t>(status.state));
  response.set_plan_id(status.plan_id);
  response.set_plan_file(status.plan_file);
  response.set_current_status(balancer::PairsJson(status.pairs));
  return response;
}

Result<hadoop::DiskBalancerSetting> TellDiskSetting(
    DiskBalancer& disks, const hadoop::DiskBalancerSettingRequest& request) {
  hadoop::DiskBalancerSetting setting;
  if (request.key() == balancer::kDiskPathsSetting) {
    setting.set_value(balancer::DiskPathsJson(disks.Describe().disks));
  } else if (request.key() == balancer::kBandwidthSetting) {
    setting.set_value(std::to_string(disks.settings().defaults.mib_per_second));
  } else {
    return Fail(Code::kInvalidArgument, "the disk balancer has no setting {}",
                Printable(request.key()));
  }
  return setting;
}

}  // namespace

void ServeDiskBalancer(DiskBalancer& disks, const AdminService& admin,
                       wire::IpcProtocol& protocol) {
  const auto serve = [&]<typename Request, typename Response>(
                         std::string_view method,
                         Result<Response> (*answer)(DiskBalancer&, const Request&)) {
    protocol.Serve<Request, Response>(
        method,
        [&disks, &admin, answer](const wire::IpcCaller& caller,
                                 const Request& request) -> Result<Response> {
          RETURN_IF_ERROR(admin.RequireSuperuser(caller.user));
          RETURN_IF_ERROR(disks.RequireEnabled());
          Result<Response> response = answer(disks, request);
          // Hadoop's refusals are all IOExceptions.
          if (!response) return Error(Code::kIo, response.error().message());
          return response;
        });
  };
  serve("submitDiskBalancerPlan", SubmitDiskPlan);
  serve("cancelDiskBalancerPlan", CancelDiskPlan);
  serve("queryDiskBalancerPlan", QueryDiskPlan);
  serve("getDiskBalancerSetting", TellDiskSetting);
}

std::vector<LiveSetting> LiveSettingsOf(DiskBalancer& disks) {
  std::vector<LiveSetting> settings;
  settings.reserve(balancer::DiskBalancerSettings::kKeys.size());
  for (const std::string_view key : balancer::DiskBalancerSettings::kKeys) {
    settings.push_back(
        {.key = std::string(key), .apply = std::bind_front(&DiskBalancer::Configure, &disks)});
  }
  return settings;
}

}  // namespace weft::datanode
