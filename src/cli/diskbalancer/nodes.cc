#include "cli/diskbalancer/nodes.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "balancer/disks/planner.h"
#include "cli/dfsadmin/data_node_calls.h"
#include "cli/dfsadmin/name_node_calls.h"
#include "common/address.h"
#include "common/site.h"
#include "common/text.h"
#include "common/text_file.h"
#include "hadoop/disk_balancer.pb.h"

namespace weft::cli {
namespace {

balancer::DiskNode DiskNodeOf(const hadoop::DatanodeStorageReports::Node& report) {
  const hadoop::DatanodeId& id = report.info().id();
  balancer::DiskNode node{.uuid = id.datanode_uuid(),
                          .host_name = id.host_name(),
                          .ip = id.ip_addr(),
                          .ipc_port = id.ipc_port()};
  for (const hadoop::StorageReport& disk : report.disks()) {
    node.disks.push_back({.id = disk.storage_uuid(),
                          .storage_type = hadoop::StorageType_Name(disk.storage().storage_type()),
                          .capacity_bytes = disk.capacity(),
                          .used_bytes = std::min(disk.dfs_used(), disk.capacity()),
                          .remaining_bytes = disk.remaining(),
                          .failed = disk.failed()});
  }
  balancer::MeasureDensities(node.disks);
  return node;
}

bool AnswersTo(const std::string& name, const balancer::DiskNode& node,
               std::uint32_t transfer_port) {
  for (const std::string& host : {node.host_name, node.ip}) {
    for (const std::string& form :
         {host, IpcAddressOf(host, node.ipc_port), IpcAddressOf(host, transfer_port)}) {
      if (absl::EqualsIgnoreCase(name, form)) return true;
    }
  }
  return absl::EqualsIgnoreCase(name, node.uuid);
}

template <typename Response>
Result<Response> AskAboutDisks(const std::string& address, std::string_view method,
                               const google::protobuf::MessageLite& request) {
  Result<Response> response = AskDataNode<Response>(address, method, request);
  if (!response) return response.error().While("DataNode " + address);
  return response;
}

}  // namespace

Result<DiskCensus> DiskCensus::Take(Shell& shell) {
  ASSIGN_OR_RETURN(const hadoop::DatanodeStorageReports reports, FetchStorageReports(shell));
  DiskCensus census;
  for (const auto& report : reports.nodes()) {
    census.nodes_.push_back(DiskNodeOf(report));
    census.transfer_ports_.push_back(report.info().id().xfer_port());
  }
  return census;
}

Result<balancer::DiskNode> DiskCensus::Describe(const std::string& name) const {
  balancer::DiskNode node;
  std::vector<std::string> addresses;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (!AnswersTo(name, nodes_[i], transfer_ports_[i])) continue;
    node = nodes_[i];
    addresses.push_back(IpcAddressOf(node.ip, node.ipc_port));
  }
  if (addresses.empty()) return Fail(Code::kNotFound, "no live DataNode is called {}", name);
  if (addresses.size() > 1) {
    return Fail(Code::kInvalidArgument, "{} has {} DataNodes; name one of {}", name,
                addresses.size(), fmt::join(addresses, ", "));
  }
  hadoop::DiskBalancerSettingRequest request;
  request.set_key(std::string(balancer::kDiskPathsSetting));
  ASSIGN_OR_RETURN(const auto paths, AskAboutDisks<hadoop::DiskBalancerSetting>(
                                         addresses.front(), "getDiskBalancerSetting", request));
  RETURN_IF_ERROR(balancer::TakeDiskPaths(paths.value(), node.disks));
  return node;
}

Result<std::set<std::string>> NodeNamesIn(const std::string& list) {
  std::set<std::string> names;
  if (const Uri uri = Uri::Parse(list); uri.scheme == "file" && list.starts_with("file:/")) {
    ASSIGN_OR_RETURN(const std::string text, ReadTextFile(uri.path));
    for (const WordLine& line : WordLines(text)) names.insert(line.words.begin(), line.words.end());
  } else {
    names = absl::StrSplit(list, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
  }
  if (names.empty()) return Fail(Code::kInvalidArgument, "'{}' names no DataNode", list);
  return names;
}

Result<std::uint64_t> CountOption(const Options& options, std::string_view option) {
  if (!options.Has(option)) return 0U;
  const auto count = ParseInteger<std::int32_t>(options.Value(option));
  if (count && *count >= 0) return static_cast<std::uint64_t>(*count);
  return Fail(Code::kInvalidArgument, "{} takes a whole number from 0 to {}, not {}", option,
              INT32_MAX, options.Value(option));
}

std::string IpcAddressOf(const std::string& host, std::uint32_t ipc_port) {
  return Address{host, static_cast<std::uint16_t>(ipc_port)}.ToString();
}

Result<std::string> IpcAddressFor(const Config& config, const std::string& name) {
  ASSIGN_OR_RETURN(
      const Address usual,
      Address::Parse(config.GetString("dfs.datanode.ipc.address", "0.0.0.0"), kDataNodeIpcPort));
  ASSIGN_OR_RETURN(const Address address, Address::Parse(name, usual.port));
  return address.ToString();
}

Result<void> SubmitPlanTo(const std::string& address, const balancer::SubmittedPlan& plan) {
  hadoop::SubmitDiskBalancerPlanRequest request;
  request.set_plan_id(plan.id);
  request.set_plan(plan.json);
  request.set_plan_version(plan.version);
  request.set_ignore_date_check(plan.forced);
  request.set_plan_file(plan.file);
  RETURN_IF_ERROR(AskAboutDisks<hadoop::Empty>(address, "submitDiskBalancerPlan", request));
  return {};
}

Result<void> CancelPlanAt(const std::string& address, const std::string& plan_id) {
  hadoop::CancelDiskBalancerPlanRequest request;
  request.set_plan_id(plan_id);
  RETURN_IF_ERROR(AskAboutDisks<hadoop::Empty>(address, "cancelDiskBalancerPlan", request));
  return {};
}

Result<balancer::PlanStatus> PlanStatusAt(const std::string& address) {
  ASSIGN_OR_RETURN(const auto answer, AskAboutDisks<hadoop::DiskBalancerPlanStatus>(
                                          address, "queryDiskBalancerPlan", hadoop::Empty()));
  balancer::PlanStatus status{.plan_id = answer.plan_id(), .plan_file = answer.plan_file()};
  ASSIGN_OR_RETURN(status.state, balancer::PlanStateNumbered(answer.result()));
  ASSIGN_OR_RETURN(status.pairs, balancer::ParsePairs(answer.current_status()));
  return status;
}

}  // namespace weft::cli
