#pragma once

#include <cstdint>
#include <string_view>

#include "common/result.h"
#include "namenode/blocks/storage_policy.h"
#include "namenode/namespace/inode.h"
#include "namenode/store/rows.h"

// Which storage policy applies where. An id of 0 stands for none, and so for the default.
namespace weft::namenode {

/// The inode's own, or else `inherited`, which is its parent's. None for a striped file that the
/// policy does not suit.
std::uint32_t StoragePolicyIdOf(const proto::Inode& inode, std::uint32_t inherited);
/// That of `path.last()`.
std::uint32_t StoragePolicyIdOf(const Path& path);
/// That of the block's file. One that only snapshots hold counts as where it was deleted.
Result<std::uint32_t> StoragePolicyIdOfBlock(const Rows& rows, BlockId id);

/// kInvalidArgument if there is none.
Result<const StoragePolicy*> RequireStoragePolicy(std::string_view name);

/// Gives `file`, which is about to be made at `path`, the policy that it is to have of its own:
/// LAZY_PERSIST if `lazy`, or if it would inherit that; otherwise the one named, if any.
Result<void> ChooseOwnStoragePolicy(const Path& path, std::string_view name, bool lazy,
                                    proto::Inode& file);

/// As in Hadoop, such a file is written once. `action` is "append to" or "truncate".
Result<void> RequireNotLazyPersist(const Path& path, std::string_view action);

}  // namespace weft::namenode
