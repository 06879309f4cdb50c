#pragma once

#include "namenode/namespace/edit.h"

namespace weft::namenode {

/// Adds what follows from a plan's changes, so that no operation can forget it: the history that
/// snapshots need, and the usage under quotas. If that fails, so does the plan, and nothing
/// changes. Only the first call does anything; after it, no inode or block may change.
Result<void> Settle(Edit& edit, Result<void> outcome);

}  // namespace weft::namenode
