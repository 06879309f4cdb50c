#include "weft/admin.h"

#include "client/session.h"
#include "client/striping.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/erasure_coding.pb.h"
#include "wire/convert.h"

namespace weft {
namespace {

using client::CallKind;

Result<void> ChangePolicy(client::NameNode& namenode, std::string_view method,
                          std::string_view name) {
  hadoop::PolicyNameRequest request;
  *request.mutable_ec_policy_name() = name;
  return namenode.Run(method, request, CallKind::kAtMostOnce);
}

template <typename Response>
Result<Response> Query(client::NameNode& namenode, std::string_view method) {
  return namenode.Call<Response>(method, hadoop::Empty(), CallKind::kRepeatable);
}

template <typename Response>
BlockStats StatsFrom(const Response& from) {
  BlockStats stats{.low_redundancy = from.low_redundancy(),
                   .corrupt = from.corrupt_blocks(),
                   .missing = from.missing_blocks(),
                   .bytes_in_future = from.blocks_in_future(),
                   .pending_deletion = from.pending_deletion_blocks()};
  if (from.has_badly_distributed_blocks())
    stats.badly_distributed = from.badly_distributed_blocks();
  if (from.has_highest_prio_low_redundancy_blocks()) {
    stats.highest_priority_low_redundancy = from.highest_prio_low_redundancy_blocks();
  }
  return stats;
}

DataNodeReport ReportFrom(const hadoop::DatanodeInfo& node) {
  const Address ipc{.host = node.id().ip_addr(),
                    .port = static_cast<std::uint16_t>(node.id().ipc_port())};
  DataNodeReport report{.address = wire::TransferAddress(node.id()).ToString(),
                        .ipc_address = ipc.ToString(),
                        .host_name = node.id().host_name(),
                        .uuid = node.id().datanode_uuid(),
                        .rack = node.location(),
                        .upgrade_domain = node.upgrade_domain(),
                        .state = static_cast<AdminState>(node.admin_state()),
                        .capacity_bytes = node.capacity(),
                        .used_bytes = node.dfs_used(),
                        .non_dfs_used_bytes = node.non_dfs_used(),
                        .remaining_bytes = node.remaining(),
                        .cache_capacity_bytes = node.cache_capacity(),
                        .cache_used_bytes = node.cache_used(),
                        .transfers = node.xceiver_count(),
                        .blocks = node.num_blocks(),
                        .last_contact = FileTime(std::chrono::milliseconds(node.last_update()))};
  if (node.last_block_report_time() != 0) {
    report.last_block_report = FileTime(std::chrono::milliseconds(node.last_block_report_time()));
  }
  return report;
}

}  // namespace

Result<std::vector<EcPolicyInfo>> Admin::ListEcPolicies() const {
  ASSIGN_OR_RETURN(const auto response,
                   Query<hadoop::ErasureCodingPolicies>(*namenode_, "getErasureCodingPolicies"));
  std::vector<EcPolicyInfo> policies;
  for (const hadoop::ErasureCodingPolicy& listed : response.ec_policies()) {
    ASSIGN_OR_RETURN(EcPolicy policy, wire::FromWire(listed));
    policies.push_back({std::move(policy), static_cast<EcPolicyState>(listed.state())});
  }
  return policies;
}

Result<std::map<std::string, std::string>> Admin::ListEcCodecs() const {
  ASSIGN_OR_RETURN(const auto response, Query<hadoop::GetErasureCodingCodecsResponse>(
                                            *namenode_, "getErasureCodingCodecs"));
  std::map<std::string, std::string> codecs;
  for (const hadoop::Codec& codec : response.codec()) codecs[codec.codec()] = codec.coders();
  return codecs;
}

Result<std::vector<AddedEcPolicy>> Admin::AddEcPolicies(std::span<const EcPolicy> policies) const {
  constexpr std::uint8_t kUnassignedId = 255;
  hadoop::ErasureCodingPolicies request;
  for (EcPolicy policy : policies) {
    policy.id = kUnassignedId;
    policy.name = ec::PolicyName(policy);
    *request.add_ec_policies() = wire::ToWire(policy);
  }
  ASSIGN_OR_RETURN(const auto response,
                   namenode_->Call<hadoop::AddErasureCodingPoliciesResponse>(
                       "addErasureCodingPolicies", request, CallKind::kRepeatable));
  if (response.responses_size() != std::ssize(policies)) {
    return Fail(Code::kProtocol, "the NameNode answered for {} policies of {}",
                response.responses_size(), policies.size());
  }
  std::vector<AddedEcPolicy> outcomes;
  for (const hadoop::AddErasureCodingPolicyResponse& answer : response.responses()) {
    AddedEcPolicy outcome{.policy = policies[outcomes.size()]};
    if (answer.succeed()) {
      ASSIGN_OR_RETURN(outcome.policy, wire::FromWire(answer.policy()));
    } else {
      outcome.policy.name = ec::PolicyName(outcome.policy);
      outcome.refusal = answer.error_msg();
    }
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

Result<void> Admin::RemoveEcPolicy(std::string_view name) const {
  return ChangePolicy(*namenode_, "removeErasureCodingPolicy", name);
}

Result<void> Admin::EnableEcPolicy(std::string_view name) const {
  return ChangePolicy(*namenode_, "enableErasureCodingPolicy", name);
}

Result<void> Admin::DisableEcPolicy(std::string_view name) const {
  return ChangePolicy(*namenode_, "disableErasureCodingPolicy", name);
}

Result<EcTopologyVerdict> Admin::VerifyEcTopology(std::span<const std::string> names) const {
  hadoop::GetEcTopologyResultForPoliciesRequest request;
  request.mutable_policies()->Add(names.begin(), names.end());
  ASSIGN_OR_RETURN(const auto answer,
                   namenode_->Call<hadoop::GetEcTopologyResultForPoliciesResponse>(
                       "getECTopologyResultForPolicies", request, CallKind::kRepeatable));
  return EcTopologyVerdict{answer.response().is_supported(), answer.response().result_message()};
}

Result<void> Admin::SetEcPolicy(std::string_view directory, std::string_view name) const {
  ASSIGN_OR_RETURN(auto request,
                   session_->RequestFor<hadoop::SetErasureCodingPolicyRequest>(directory));
  if (!name.empty()) *request.mutable_ec_policy_name() = name;
  return namenode_->Run("setErasureCodingPolicy", request, CallKind::kRepeatable);
}

Result<void> Admin::UnsetEcPolicy(std::string_view directory) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(directory));
  return namenode_->Run("unsetErasureCodingPolicy", request, CallKind::kAtMostOnce);
}

Result<std::optional<EcPolicy>> Admin::GetEcPolicy(std::string_view path) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  ASSIGN_OR_RETURN(const auto response, namenode_->Call<hadoop::GetErasureCodingPolicyResponse>(
                                            "getErasureCodingPolicy", request, CallKind::kRead));
  return client::PolicyOf(response);
}

Result<FsStats> Admin::GetFsStats() const {
  ASSIGN_OR_RETURN(const auto stats, Query<hadoop::GetFsStatsResponse>(*namenode_, "getFsStats"));
  return FsStats{stats.capacity(), stats.used(), stats.remaining()};
}

Result<BlockStats> Admin::GetReplicatedBlockStats() const {
  ASSIGN_OR_RETURN(const auto response, Query<hadoop::GetFsReplicatedBlockStatsResponse>(
                                            *namenode_, "getFsReplicatedBlockStats"));
  BlockStats stats = StatsFrom(response);
  stats.missing_with_replication_one = response.missing_repl_one_blocks();
  return stats;
}

Result<BlockStats> Admin::GetBlockGroupStats() const {
  ASSIGN_OR_RETURN(const auto response, Query<hadoop::GetFsEcBlockGroupStatsResponse>(
                                            *namenode_, "getFsECBlockGroupStats"));
  return StatsFrom(response);
}

Result<std::vector<DataNodeReport>> Admin::ListDataNodes(DataNodeFilter filter) const {
  hadoop::GetDatanodeReportRequest request;
  request.set_type(static_cast<hadoop::DatanodeReportType>(filter));
  ASSIGN_OR_RETURN(const auto response, namenode_->Call<hadoop::DatanodeInfos>(
                                            "getDatanodeReport", request, CallKind::kRepeatable));
  std::vector<DataNodeReport> reports;
  for (const hadoop::DatanodeInfo& node : response.datanodes()) reports.push_back(ReportFrom(node));
  return reports;
}

Result<void> Admin::RefreshNodes() const {
  return namenode_->Run("refreshNodes", hadoop::Empty(), CallKind::kRepeatable);
}

Result<bool> Admin::SafeMode(SafeModeAction action) const {
  hadoop::SetSafeModeRequest request;
  request.set_action(static_cast<hadoop::SafeModeAction>(action));
  // Checked, it is refused by all but the active.
  request.set_checked(!namenode_->settings().pinned);
  return namenode_->Ask("setSafeMode", request, CallKind::kRepeatable);
}

}  // namespace weft
