#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "namenode/namespace/edit.h"
#include "weft/ec_policy.h"

// The cluster's erasure-coding policies, and which one applies where.
namespace weft::namenode {

/// Nothing for 0, which stands for replication. An id in a row is never forgotten.
Result<std::optional<EcPolicy>> PolicyById(const Rows& rows, std::uint32_t id);

/// The built-in and the user-defined ones, by name. Only the default starts enabled.
Result<std::vector<EcPolicyInfo>> ListPolicies(const View& view);
/// In any state; kInvalidArgument if there is none.
Result<EcPolicyInfo> PolicyNamed(const View& view, std::string_view name);
/// The id of an enabled policy, or 0 for `replication`; otherwise kInvalidArgument.
Result<std::uint32_t> EnabledPolicyId(const View& view, std::string_view name);

void PutPolicy(Edit& edit, const EcPolicyInfo& info);

/// A file's own policy, or that of a directory whose parent passes on `inherited`.
std::uint32_t PolicyIdOf(const proto::Inode& inode, std::uint32_t inherited);
/// The policy of `path.last()`.
std::uint32_t PolicyIdOf(const Path& path);

}  // namespace weft::namenode
