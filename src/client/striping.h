#pragma once

#include "ec/geometry.h"
#include "hadoop/hdfs.pb.h"
#include "wire/convert.h"

// What the wire says of striped files.
namespace weft::client {

/// The policy that a status or a reply carries, if any.
template <typename Message>
Result<std::optional<EcPolicy>> PolicyOf(const Message& message) {
  if (!message.has_ec_policy()) return std::nullopt;
  ASSIGN_OR_RETURN(EcPolicy policy, wire::FromWire(message.ec_policy()));
  return policy;
}

/// Block `index` of a group, with its own id and length.
inline hadoop::ExtendedBlock InternalBlock(const EcPolicy& policy, hadoop::ExtendedBlock group,
                                           int index) {
  const BlockId group_id(static_cast<std::int64_t>(group.block_id()));
  group.set_block_id(ec::InternalBlockId(group_id, index).value());
  group.set_num_bytes(ec::InternalBlockBytes(policy, group.num_bytes(), index));
  return group;
}

/// Which internal block the group's location number `position` holds.
inline int IndexAt(const hadoop::LocatedBlock& group, int position) {
  return static_cast<std::uint8_t>(group.block_indices()[position]);
}

inline const hadoop::Token& TokenAt(const hadoop::LocatedBlock& group, int position) {
  return position < group.block_tokens_size() ? group.block_tokens(position) : group.block_token();
}

/// Fails unless the id is a group's, and each location has an index that the policy knows.
inline Result<void> CheckGroup(const hadoop::LocatedBlock& group, const EcPolicy& policy) {
  const BlockId id(static_cast<std::int64_t>(group.b().block_id()));
  bool valid = ec::IsStriped(id) && ec::IndexInGroup(id) == 0 &&
               std::ssize(group.block_indices()) >= group.locs_size();
  for (int i = 0; valid && i < group.locs_size(); ++i) valid = IndexAt(group, i) < policy.width();
  if (valid) return {};
  return Fail(Code::kProtocol, "block {} and its indices are not those of a group of {}", id,
              ec::PolicyName(policy));
}

}  // namespace weft::client
