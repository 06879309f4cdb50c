#pragma once

#include <cstdint>

#include "namenode/blocks/block_row.h"
#include "namenode/namespace/inode.h"
#include "namenode/store/rows.h"

// What inodes and blocks take. A Usage leaves bytes untyped until a storage policy is applied, so
// that of a subtree stays true wherever it is moved and whatever is set above it.
namespace weft::namenode {

/// `sign` is 1 or -1.
void AddUsage(proto::Usage& sum, const proto::Usage& more, int sign = 1);
bool IsNothing(const proto::Usage& usage);

/// Gives its untyped bytes the policy's types. Does nothing for 0, which stands for no policy.
void ApplyStoragePolicy(proto::Usage& usage, std::uint32_t policy_id);
std::int64_t SpaceOnType(const proto::Usage& usage, std::uint32_t type);

/// Of a block with `length` of the user's bytes.
proto::Usage UsageOfBlock(const BlockLayout& layout, std::uint64_t length);
/// Of the inode alone, before any policy. As in Hadoop, a block under construction counts as full.
Result<proto::Usage> UsageOfInode(const Rows& rows, const proto::Inode& inode);
/// Of `path.last()` alone, with the policies that are set deeper than `path.inodes[depth]`.
Result<proto::Usage> UsageUnder(const Rows& rows, const Path& path, std::size_t depth);

/// Of everything below a directory, without its length or the directory's own policy. It walks,
/// unless there is a quota.
Result<proto::Usage> CountBelow(const Rows& rows, const Inode& directory);
/// Of what was below the directory, and only snapshots still hold.
Result<proto::Usage> HeldBelow(const Rows& rows, InodeId directory);

}  // namespace weft::namenode
