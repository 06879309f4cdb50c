#pragma once

#include <cstdint>
#include <string>

#include "namenode/namespace/edit.h"

// A file's list of blocks, and the block rows. Functions that change an inode leave storing it to
// their caller.
namespace weft::namenode {

struct PlacedBlock {
  BlockRow row;
  std::uint64_t offset = 0;  ///< Within the file.
};

Result<BlockRow> ToBlockRow(const Rows& rows, BlockId id, const proto::StoredBlock& stored);

/// The block's own, or more if snapshots have it with more.
int ReplicationToKeep(const proto::StoredBlock& stored);

/// With that replication, by which a block's health is judged. Never store such a row.
Result<BlockRow> RowToUphold(const Rows& rows, BlockId id, const proto::StoredBlock& stored);

/// How the file's new blocks are stored.
Result<BlockLayout> LayoutOf(const Rows& rows, const proto::Inode::File& file);

/// The bytes that a block of this length takes, with every replica or parity block.
std::uint64_t StoredBytes(const BlockLayout& layout, std::uint64_t length);

/// `index` must be below the file's count of blocks.
Result<PlacedBlock> BlockAt(const Rows& rows, const Inode& file, std::uint64_t index);
/// The same with the row to uphold.
Result<PlacedBlock> UpheldBlockAt(const Rows& rows, const Inode& file, std::uint64_t index);
/// Nothing if the file has no more than `skipped` blocks.
Result<std::optional<PlacedBlock>> LastBlock(const Rows& rows, const Inode& file,
                                             std::uint64_t skipped = 0);
/// The index of the last block that starts at or before `offset`, or 0 in a file without blocks.
Result<std::uint64_t> BlockIndexAt(const Rows& rows, const Inode& file, std::uint64_t offset);

GenerationStamp IssueStamp(Edit& edit);
/// Fails unless a recovery's attempt under `stamp` is its newest.
Result<void> RequireNewestAttempt(std::uint64_t newest, GenerationStamp stamp);

/// Adds an empty block under construction; all others must be complete.
PlacedBlock AppendBlock(Edit& edit, Inode& file, const BlockLayout& layout,
                        std::vector<BlockTarget> targets);
/// Stores the last block, which was under construction, and may now be complete.
void UpdateLastBlock(Edit& edit, Inode& file, const BlockRow& block);
/// Adds the block, with its row, to a file whose other blocks are all complete.
void AttachBlock(Edit& edit, Inode& file, const BlockRow& block);
/// Issues the id for a copy of `last`, the file's last block, and gives it a row so that its
/// replicas are left alone. The copy goes with that block, unless SwitchToCopy comes first.
Result<void> ReserveCopy(Edit& edit, Inode& file, const BlockRow& last);
/// Puts the copy in the place of the last block, whose row goes.
Result<void> SwitchToCopy(Edit& edit, Inode& file);
/// Does nothing if there is none.
Result<void> DropCopy(Edit& edit, proto::Inode& file);
/// Stores a row and nothing else.
void PutBlock(Edit& edit, InodeId file, const BlockRow& block);
/// Drops the block's own row, but not its place in a file.
void RemoveBlock(Edit& edit, BlockId id);
/// The same for one that an upgrade may have to keep.
Result<void> GiveUpBlock(Edit& edit, BlockId id);
/// Takes back this edit's removal of a block.
void RestoreBlock(Edit& edit, BlockId id, const proto::StoredBlock& row);
/// Takes a complete block out of the file's lengths.
void UncountBlock(proto::Inode& file, const BlockRow& block);
/// The file's lengths stay right only if that block was under construction, or is uncounted.
Result<void> RemoveLastBlock(Edit& edit, proto::Inode& file);

}  // namespace weft::namenode
