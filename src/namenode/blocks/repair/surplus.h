#pragma once

#include <span>
#include <vector>

#include "namenode/blocks/block_policies.h"
#include "namenode/blocks/holders.h"

namespace weft::namenode {

/// Whether a replica of a complete block is known to be of no use as it is, so that a good copy may
/// replace it. A reader's word is not enough, and one with a newer stamp never is.
bool IsWorthless(const BlockRow& row, const Replica& replica);

/// The holders that a complete block can do without, all at once. Only certain pieces (assessor.h)
/// make up for them, and they must make the block readable. A piece goes if
///  - its stamp is stale; or
///  - it is worthless, and its index, or every replica, is there without it; or
///  - it is good, and the same holds of those that stay, which are the best spread.
/// Once enough racks are kept, those stay that are on the types of the block's storage policy.
/// The `outgoing` holder, if any, is not among those that stay, and makes up for none.
std::vector<const ReplicaHolder*> SurplusOf(const BlockRow& row,
                                            std::span<const ReplicaHolder> holders, Instant now,
                                            int min_replication, const BlockPolicies& policies,
                                            const ReplicaHolder* outgoing = nullptr);

}  // namespace weft::namenode
