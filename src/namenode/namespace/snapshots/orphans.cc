#include "namenode/namespace/snapshots/orphans.h"

#include "namenode/namespace/file_blocks.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

struct Orphan {
  proto::OrphanBlock row;
  InodeId file;
  /// Absent once the last snapshot with it has gone.
  std::optional<BlockRow> block;
};

std::string OrphanKey(InodeId lease) { return NumberedKey(Table::kOrphans, lease.value()); }

std::string OrphanLeaseKey(InodeId lease) {
  return LeaseKey({.file = lease, .holder = std::string(kRecoveryHolder)});
}

Result<std::optional<Orphan>> ReadOrphan(const Rows& rows, InodeId lease) {
  Orphan orphan;
  ASSIGN_OR_RETURN(const bool found, rows.Load(OrphanKey(lease), Heat::kOrdinary, orphan.row));
  if (!found) return std::nullopt;
  const BlockId id(orphan.row.block_id());
  ASSIGN_OR_RETURN(const auto stored, rows.Find<proto::StoredBlock>(BlockKey(id)));
  if (!stored) return orphan;
  orphan.file = InodeId(stored->file_id());
  ASSIGN_OR_RETURN(orphan.block, ToBlockRow(rows, id, *stored));
  return orphan;
}

void ForgetOrphan(Edit& edit, InodeId lease) {
  edit.Remove(OrphanKey(lease));
  edit.Remove(OrphanLeaseKey(lease));
}

}  // namespace

void RecoverOrphan(Edit& edit, BlockId id) {
  const InodeId lease(edit.counters().last_inode_id() + 1);
  edit.ChangeCounters().set_last_inode_id(lease.value());
  proto::OrphanBlock row;
  row.set_block_id(id.value());
  row.set_reopened_bytes(edit.ReopenedBytesOf(id));
  edit.Put(OrphanKey(lease), row);
  edit.Put(OrphanLeaseKey(lease), hadoop::Empty());
}

Result<std::optional<BlockRow>> FindOrphan(const Rows& rows, InodeId lease) {
  ASSIGN_OR_RETURN(std::optional<Orphan> orphan, ReadOrphan(rows, lease));
  if (!orphan) return std::nullopt;
  return std::move(orphan->block);
}

Result<std::optional<RecoveryOrder>> PrepareOrphanRecovery(Edit& edit, InodeId lease,
                                                           GenerationStamp unused_stamp) {
  ASSIGN_OR_RETURN(std::optional<Orphan> orphan, ReadOrphan(edit.rows(), lease));
  if (!orphan) return std::nullopt;
  if (!orphan->block) {
    ForgetOrphan(edit, lease);
    return std::nullopt;
  }
  proto::OrphanBlock& row = orphan->row;
  if (!row.has_recovery_stamp() || row.recovery_stamp() != unused_stamp.value()) {
    row.set_recovery_stamp(IssueStamp(edit).value());
    edit.Put(OrphanKey(lease), row);
  }
  return RecoveryOrder{.row = *std::move(orphan->block),
                       .stamp = GenerationStamp(row.recovery_stamp()),
                       .reopened_bytes = row.reopened_bytes()};
}

Result<void> CommitOrphanRecovery(Edit& edit, InodeId lease, GenerationStamp stamp,
                                  BlockRow block) {
  ASSIGN_OR_RETURN(const std::optional<Orphan> orphan, ReadOrphan(edit.rows(), lease));
  if (!orphan) return {};
  RETURN_IF_ERROR(RequireNewestAttempt(orphan->row.recovery_stamp(), stamp));
  ForgetOrphan(edit, lease);
  if (!orphan->block) return {};
  if (block.length == 0) return GiveUpBlock(edit, block.id);
  ASSIGN_OR_RETURN(BlockReports reports, edit.blocks().Reports(block));
  if (block.length != orphan->block->length || block.crcs.empty()) {
    block.crcs = std::move(reports.crcs);
  }
  block.state = BlockState::kComplete;
  PutBlock(edit, orphan->file, block);
  return {};
}

}  // namespace weft::namenode
