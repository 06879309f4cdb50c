#include "namenode/namespace/policies.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <map>

#include "ec/policy.h"
#include "namenode/store/keys.h"
#include "wire/convert.h"

namespace weft::namenode {
namespace {

Result<EcPolicyInfo> ReadPolicy(std::string_view key, const proto::StoredEcPolicy& stored) {
  hadoop::ErasureCodingPolicy message;
  RETURN_IF_ERROR(Rows::Parse(key, stored.policy(), message));
  ASSIGN_OR_RETURN(EcPolicy policy, wire::FromWire(message));
  return EcPolicyInfo{.policy = std::move(policy),
                      .state = static_cast<EcPolicyState>(stored.state())};
}

}  // namespace

Result<std::optional<EcPolicy>> PolicyById(const Rows& rows, std::uint32_t id) {
  if (id == ec::kReplicationPolicyId) return std::nullopt;
  const auto small_id = static_cast<std::uint8_t>(id);
  if (const EcPolicy* built_in = ec::FindBuiltInPolicy(small_id)) return *built_in;
  const std::string key = PolicyKey(small_id);
  ASSIGN_OR_RETURN(const auto stored, rows.Require<proto::StoredEcPolicy>(key));
  ASSIGN_OR_RETURN(EcPolicyInfo info, ReadPolicy(key, stored));
  return std::move(info.policy);
}

Result<std::vector<EcPolicyInfo>> ListPolicies(const View& view) {
  std::map<std::string, EcPolicyInfo> by_name;
  for (const EcPolicy& policy : ec::BuiltInPolicies()) by_name[policy.name].policy = policy;
  by_name.at(view.settings().default_ec_policy).state = EcPolicyState::kEnabled;

  const std::string table = TableKey(Table::kPolicies);
  RETURN_IF_ERROR(view.rows().Scan(
      table, table, [&](std::string_view key, std::string_view bytes) -> Result<bool> {
        proto::StoredEcPolicy stored;
        RETURN_IF_ERROR(Rows::Parse(key, bytes, stored));
        ASSIGN_OR_RETURN(const EcPolicyInfo info, ReadPolicy(key, stored));
        by_name[info.policy.name] = info;
        return true;
      }));

  std::vector<EcPolicyInfo> policies;
  policies.reserve(by_name.size());
  for (auto& [name, info] : by_name) policies.push_back(std::move(info));
  return policies;
}

Result<EcPolicyInfo> PolicyNamed(const View& view, std::string_view name) {
  ASSIGN_OR_RETURN(const auto policies, ListPolicies(view));
  for (const EcPolicyInfo& info : policies) {
    if (info.policy.name == name) return info;
  }
  return Fail(Code::kInvalidArgument, "The policy name {} does not exist", name);
}

Result<std::uint32_t> EnabledPolicyId(const View& view, std::string_view name) {
  if (absl::AsciiStrToLower(std::string(name)) == ec::ReplicationPolicy().name) {
    return ec::kReplicationPolicyId;
  }
  ASSIGN_OR_RETURN(const auto policies, ListPolicies(view));
  std::vector<std::string_view> enabled;
  for (const auto& [policy, state] : policies) {
    if (state != EcPolicyState::kEnabled) continue;
    if (policy.name == name) return policy.id;
    enabled.emplace_back(policy.name);
  }
  return Fail(Code::kInvalidArgument,
              "Policy '{}' does not match any enabled erasure coding policies: [{}]. To enable "
              "one, run `hdfs ec -enablePolicy`.",
              name, fmt::join(enabled, ", "));
}

void PutPolicy(Edit& edit, const EcPolicyInfo& info) {
  proto::StoredEcPolicy stored;
  stored.set_state(static_cast<std::uint32_t>(info.state));
  stored.set_policy(wire::ToWire(info.policy, info.state).SerializeAsString());
  edit.Put(PolicyKey(info.policy.id), stored);
}

std::uint32_t PolicyIdOf(const proto::Inode& inode, std::uint32_t inherited) {
  if (inode.has_file()) return inode.file().ec_policy_id();
  return inode.directory().has_ec_policy_id() ? inode.directory().ec_policy_id() : inherited;
}

std::uint32_t PolicyIdOf(const Path& path) {
  std::uint32_t id = ec::kReplicationPolicyId;
  for (const Inode& inode : path.inodes) id = PolicyIdOf(inode.row, id);
  return id;
}

}  // namespace weft::namenode
