#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/result.h"
#include "weft/ec_policy.h"

namespace weft::ec {

/// The most internal blocks in a group: the index takes four bits of the block id.
inline constexpr int kMaxWidth = 16;

inline constexpr std::uint8_t kReplicationPolicyId = 0;
inline constexpr std::uint8_t kFirstUserPolicyId = 64;
inline constexpr std::uint8_t kLastUserPolicyId = 127;
inline constexpr std::string_view kDefaultPolicyName = "RS-6-3-1024k";
/// The default of `dfs.namenode.ec.policies.max.cellsize`.
inline constexpr std::uint32_t kDefaultMaxCellBytes = 4 << 20;

/// Hadoop's five, in order of id.
std::span<const EcPolicy> BuiltInPolicies();

/// Null if there is none. The replication policy is not among them.
const EcPolicy* FindBuiltInPolicy(std::uint8_t id);
const EcPolicy* FindBuiltInPolicy(std::string_view name);

/// The pseudo-policy `replication`, by which a directory opts out of its parent's policy.
const EcPolicy& ReplicationPolicy();

/// `rs`, `rs-legacy` and `xor`.
std::span<const std::string_view> CodecNames();

/// The name that Hadoop gives to this codec, shape and cell size, such as `RS-6-3-1024k`.
std::string PolicyName(const EcPolicy& policy);

/// kInvalidArgument, with the reason, unless files can be coded under the policy. Ignores its id
/// and name. Check any policy that came from outside before computing with it.
Result<void> ValidatePolicy(const EcPolicy& policy, std::uint32_t max_cell_bytes = UINT32_MAX);

}  // namespace weft::ec
