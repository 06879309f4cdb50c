#include <fmt/ranges.h>

#include "common/bytes.h"
#include "ec/policy.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "wire/convert.h"

namespace weft::namenode::ops {
namespace {

// A policy travels with the status of each of its files.
constexpr std::size_t kMaxPolicyBytes = 4 * kKiB;
constexpr int kMaxPoliciesPerRequest = 1000;

// kInvalidArgument refuses only this policy.
Result<EcPolicy> AddUserPolicy(const hadoop::ErasureCodingPolicy& proposed, Edit& edit) {
  if (!edit.settings().user_policies_allowed) {
    return Fail(Code::kInvalidArgument,
                "Addition of user defined erasure coding policy is disabled.");
  }
  if (proposed.ByteSizeLong() > kMaxPolicyBytes) {
    return Fail(Code::kInvalidArgument, "A policy and its options may take {} bytes at most",
                kMaxPolicyBytes);
  }
  EcPolicy policy = wire::ProposedPolicy(proposed);
  RETURN_IF_ERROR(ec::ValidatePolicy(policy, edit.settings().max_cell_bytes));
  policy.name = ec::PolicyName(policy);

  ASSIGN_OR_RETURN(const auto known, ListPolicies(edit));
  int id = ec::kFirstUserPolicyId;
  for (const EcPolicyInfo& info : known) {
    if (info.policy.name == policy.name) return info.policy;
    id = std::max(id, info.policy.id + 1);
  }
  if (id > ec::kLastUserPolicyId) {
    return Fail(Code::kInvalidArgument, "Cannot add {}: all policy ids up to {} are taken",
                policy.name, ec::kLastUserPolicyId);
  }
  policy.id = static_cast<std::uint8_t>(id);
  PutPolicy(edit, {.policy = policy, .state = EcPolicyState::kDisabled});
  return policy;
}

Result<hadoop::Empty> ChangePolicyState(const std::string& name, EcPolicyState state, Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(EcPolicyInfo info, PolicyNamed(edit, name));
  if (state == EcPolicyState::kRemoved && info.policy.id < ec::kFirstUserPolicyId) {
    return Fail(Code::kInvalidArgument, "System erasure coding policy {} cannot be removed", name);
  }
  // Disabling does not bring a removed policy back.
  if (state != EcPolicyState::kDisabled || info.state == EcPolicyState::kEnabled) {
    info.state = state;
    PutPolicy(edit, info);
  }
  return hadoop::Empty();
}

Result<std::vector<EcPolicyInfo>> PoliciesToVerify(
    const hadoop::GetEcTopologyResultForPoliciesRequest& request, const View& view) {
  std::vector<EcPolicyInfo> policies;
  if (request.policies().empty()) {
    ASSIGN_OR_RETURN(policies, ListPolicies(view));
    std::erase_if(policies, [](const auto& info) { return info.state != EcPolicyState::kEnabled; });
  }
  for (const std::string& name : request.policies()) {
    ASSIGN_OR_RETURN(policies.emplace_back(), PolicyNamed(view, name));
  }
  return policies;
}

hadoop::EcTopologyVerifierResult JudgeTopology(const std::vector<EcPolicyInfo>& policies,
                                               const TopologyCounts& live) {
  TopologyCounts needed;
  std::vector<std::string_view> names;
  for (const auto& [policy, state] : policies) {
    // Losing one rack must cost no more blocks than there is parity.
    const auto racks = static_cast<int>(CeilDiv(policy.width(), policy.parity_units));
    needed = {.data_nodes = std::max(needed.data_nodes, policy.width()),
              .racks = std::max(needed.racks, racks)};
    names.emplace_back(policy.name);
  }
  const std::string list = fmt::format("{}", fmt::join(names, ", "));
  const auto too_few = [&](std::string_view what, int wanted, int found) {
    return fmt::format(
        "{} {} are required for the erasure coding policies: {}. The number of {} is only {}.",
        wanted, what, list, what, found);
  };

  hadoop::EcTopologyVerifierResult result;
  result.set_is_supported(live.data_nodes >= needed.data_nodes && live.racks >= needed.racks);
  if (policies.empty()) {
    result.set_result_message("No erasure coding policy is given.");
  } else if (result.is_supported()) {
    result.set_result_message("The cluster setup can support EC policies: " + list);
  } else if (live.data_nodes < needed.data_nodes) {
    result.set_result_message(too_few("DataNodes", needed.data_nodes, live.data_nodes));
  } else {
    result.set_result_message(too_few("racks", needed.racks, live.racks));
  }
  return result;
}

}  // namespace

Result<hadoop::AddErasureCodingPoliciesResponse> AddEcPolicies(
    const hadoop::ErasureCodingPolicies& request, Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  if (request.ec_policies_size() > kMaxPoliciesPerRequest) {
    return Fail(Code::kInvalidArgument, "One call may add {} policies at most",
                kMaxPoliciesPerRequest);
  }
  hadoop::AddErasureCodingPoliciesResponse response;
  for (const hadoop::ErasureCodingPolicy& proposed : request.ec_policies()) {
    const Result<EcPolicy> added = AddUserPolicy(proposed, edit);
    if (!added && added.error().code() != Code::kInvalidArgument) return added.error();
    hadoop::AddErasureCodingPolicyResponse& outcome = *response.add_responses();
    outcome.set_succeed(added.ok());
    *outcome.mutable_policy() = added ? wire::ToWire(*added) : proposed;
    if (!added) outcome.set_error_msg(added.error().message());
  }
  return response;
}

Result<hadoop::Empty> RemoveEcPolicy(const hadoop::PolicyNameRequest& request, Edit& edit) {
  return ChangePolicyState(request.ec_policy_name(), EcPolicyState::kRemoved, edit);
}

Result<hadoop::Empty> EnableEcPolicy(const hadoop::PolicyNameRequest& request, Edit& edit) {
  return ChangePolicyState(request.ec_policy_name(), EcPolicyState::kEnabled, edit);
}

Result<hadoop::Empty> DisableEcPolicy(const hadoop::PolicyNameRequest& request, Edit& edit) {
  return ChangePolicyState(request.ec_policy_name(), EcPolicyState::kDisabled, edit);
}

Result<hadoop::ErasureCodingPolicies> GetEcPolicies(const hadoop::Empty& /*request*/, View& view) {
  ASSIGN_OR_RETURN(const auto policies, ListPolicies(view));
  hadoop::ErasureCodingPolicies response;
  for (const auto& [policy, state] : policies) {
    *response.add_ec_policies() = wire::ToWire(policy, state);
  }
  return response;
}

Result<hadoop::GetErasureCodingCodecsResponse> GetEcCodecs(const hadoop::Empty& /*request*/,
                                                           View& /*view*/) {
  hadoop::GetErasureCodingCodecsResponse response;
  for (const std::string_view name : ec::CodecNames()) {
    hadoop::Codec& codec = *response.add_codec();
    codec.set_codec(std::string(name));
    codec.set_coders(fmt::format("{}_native", name));
  }
  return response;
}

Result<hadoop::GetEcTopologyResultForPoliciesResponse> VerifyEcTopology(
    const hadoop::GetEcTopologyResultForPoliciesRequest& request, View& view) {
  RETURN_IF_ERROR(RequireSuperuser(view));
  ASSIGN_OR_RETURN(const auto policies, PoliciesToVerify(request, view));
  hadoop::GetEcTopologyResultForPoliciesResponse response;
  *response.mutable_response() = JudgeTopology(policies, view.blocks().Topology());
  return response;
}

}  // namespace weft::namenode::ops
