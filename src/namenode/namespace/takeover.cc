#include "namenode/namespace/takeover.h"

#include "common/log.h"
#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/lineage.h"
#include "namenode/namespace/snapshots/orphans.h"
#include "namenode/namespace/writers.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode {
namespace {

void HandToRecovery(Edit& edit, Inode& file) {
  GrantLease(edit, file.row, std::string(kRecoveryHolder));
  edit.Put(file);
}

Result<std::optional<Path>> ResolveRecovering(Edit& edit, InodeId file) {
  ASSIGN_OR_RETURN(std::optional<Path> path, ResolveId(edit, file));
  if (path && !IsUnderRecovery(path->last())) path.reset();
  return path;
}

Result<proto::FileBlock> LastPlace(const Rows& rows, const Inode& file) {
  return rows.Require<proto::FileBlock>(FileBlockKey(file.id(), file.row.file().blocks() - 1));
}

// Even if no replica could be copied, the original's row is not cut: one may yet come back.
Result<BlockId> IdToClose(const Rows& rows, const Inode& file, const BlockRow& recovered) {
  if (!file.row.file().has_copy_id()) return recovered.id;
  ASSIGN_OR_RETURN(const auto place, LastPlace(rows, file));
  if (place.whole().length() == recovered.length) return recovered.id;
  return BlockId(file.row.file().copy_id());
}

void LogRecovered(const std::string& path, const BlockRow& before, const BlockRow& after) {
  if (after.length < before.length) {
    LogWarning("Closed {}, but DataNodes had only {} of the {} bytes flushed to blk_{}", path,
               after.length, before.length, after.id);
  } else if (after.length > 0 && after.stamp == before.stamp) {
    LogError("Closed {} with blk_{} missing: its DataNodes have lost it", path, after.id);
  } else {
    LogInfo("Closed {} after recovering {} bytes of blk_{}", path, after.length, after.id);
  }
}

}  // namespace

Error Claim::Refusal(const View& view, std::string_view why, Code code) const {
  return Fail(code, "Failed to {} {} for {} on {} because {}", operation, src, client,
              view.caller().ip, why);
}

Result<void> RequireNoWriter(Edit& edit, const Claim& claim, Inode& file) {
  if (!file.is_open()) return {};
  const proto::Inode::Writer writer = file.row.file().writer();
  if (IsUnderRecovery(file)) {
    edit.AwaitRecovery(file.id());
    return claim.Refusal(
        edit,
        fmt::format("another recovery is in progress by {} on {}", writer.holder(), writer.ip()),
        Code::kRecoveryInProgress);
  }
  if (writer.holder() == claim.client) {
    return claim.Refusal(edit, claim.client + " is already the current lease holder.");
  }
  if (!edit.leases().SilentFor(writer.holder(), kLeaseSoftLimit)) {
    return claim.Refusal(edit, fmt::format("this file lease is currently owned by {} on {}",
                                           writer.holder(), writer.ip()));
  }
  ASSIGN_OR_RETURN(const bool closed, TakeFromWriter(edit, file));
  if (closed) return {};
  edit.KeepChanges();
  edit.AwaitRecovery(file.id());
  return claim.Refusal(edit, "lease recovery is in progress. Try again later.",
                       Code::kRecoveryInProgress);
}

// Reports cannot stand in for a recovery: a block that they show as finalized may have been
// reopened since.
Result<bool> TakeFromWriter(Edit& edit, Inode& file) {
  if (!file.row.file().has_open_block_bytes()) {
    CloseFile(edit, file);
    RETURN_IF_ERROR(TellClosed(edit, file));
    return true;
  }
  if (!IsUnderRecovery(file)) {
    ReleaseLease(edit, file.row);
    HandToRecovery(edit, file);
  }
  return false;
}

Result<void> BeginTruncation(Edit& edit, Inode& file, const BlockRow& last) {
  ASSIGN_OR_RETURN(const bool kept, UpgradeKeeps(edit.rows(), last.id));
  ASSIGN_OR_RETURN(const auto place, LastPlace(edit.rows(), file));
  ASSIGN_OR_RETURN(const bool in_snapshot, IsInSnapshot(edit, file.id(), place.since()));
  if (kept || in_snapshot) RETURN_IF_ERROR(ReserveCopy(edit, file, last));
  file.row.mutable_file()->mutable_writer()->set_truncating(true);
  HandToRecovery(edit, file);
  return {};
}

Result<std::optional<RecoveryOrder>> PrepareRecovery(Edit& edit, InodeId file,
                                                     GenerationStamp unused_stamp) {
  ASSIGN_OR_RETURN(std::optional<Path> path, ResolveRecovering(edit, file));
  if (!path) return PrepareOrphanRecovery(edit, file, unused_stamp);
  Inode& inode = path->last();
  proto::Inode::Writer& writer = *inode.row.mutable_file()->mutable_writer();
  if (!writer.has_recovery_stamp() || writer.recovery_stamp() != unused_stamp.value()) {
    writer.set_recovery_stamp(IssueStamp(edit).value());
    edit.Put(inode);
  }
  ASSIGN_OR_RETURN(auto last, LastBlock(edit.rows(), inode));
  std::optional<BlockId> copy_id;
  if (inode.row.file().has_copy_id()) copy_id = BlockId(inode.row.file().copy_id());
  return RecoveryOrder{.row = std::move(last->row),
                       .stamp = GenerationStamp(writer.recovery_stamp()),
                       .reopened_bytes = inode.row.file().reopened_bytes(),
                       .truncating = writer.truncating(),
                       .copy_id = copy_id};
}

Result<void> CommitRecovery(Edit& edit, InodeId file, GenerationStamp stamp, BlockRow block) {
  ASSIGN_OR_RETURN(std::optional<Path> path, ResolveRecovering(edit, file));
  if (!path) return CommitOrphanRecovery(edit, file, stamp, std::move(block));
  Inode& inode = path->last();
  RETURN_IF_ERROR(RequireNewestAttempt(inode.row.file().writer().recovery_stamp(), stamp));
  ASSIGN_OR_RETURN(const auto last, LastBlock(edit.rows(), inode));
  // setReplication may have come since the attempt read the row.
  block.layout = last->row.layout;
  edit.AfterCommit([text = path->Text(), before = last->row, after = block] {
    LogRecovered(text, before, after);
  });
  ASSIGN_OR_RETURN(block.id, IdToClose(edit.rows(), inode, block));
  if (block.id != last->row.id) RETURN_IF_ERROR(SwitchToCopy(edit, inode));
  RETURN_IF_ERROR(DropCopy(edit, inode.row));
  if (block.length == 0) {
    RETURN_IF_ERROR(RemoveLastBlock(edit, inode.row));
  } else {
    // A DataNode reports a settled replica before it answers for it.
    ASSIGN_OR_RETURN(BlockReports reports, edit.blocks().Reports(block));
    MarkComplete(edit, inode, std::move(block), std::move(reports.crcs));
  }
  CloseFile(edit, inode);
  TellClosed(edit, *path);
  return {};
}

}  // namespace weft::namenode
