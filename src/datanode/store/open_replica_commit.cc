// How an open replica becomes durable, and is taken up again from what is.
#include <tuple>
#include <utility>

#include "common/log.h"
#include "datanode/store/open_replica.h"

namespace weft::datanode {
namespace {

// Bytes whose sync has failed can still be read, but no sync stores them until they are written
// again, and the process that knew of the failure may have had no chance to cut them off.
Result<void> WriteAgain(const Regions& files, const Content& synced, const Content& found) {
  const auto rewrite = [](const Region& region, std::uint64_t from, std::uint64_t to) {
    const Region rest{region.file, region.start + from};
    return CopyBytes(rest, rest, to - from);
  };
  RETURN_IF_ERROR(rewrite(files.data, synced.length, found.length));
  return rewrite(files.sums, synced.next_sum_offset(), found.next_sum_offset());
}

}  // namespace

Result<std::shared_ptr<OpenReplica>> OpenReplica::Unfinalize(DiskParts& parts,
                                                             const BlockKey& block, ReplicaRow row,
                                                             GenerationStamp stamp) {
  std::optional<LooseFiles::Claim> claim;
  if (row.packed) {
    ASSIGN_OR_RETURN(const Regions record, parts.packs.Open(*row.packed, row.content));
    ASSIGN_OR_RETURN(auto fresh,
                     parts.SweepIfFailed(parts.loose.Create(block, row.content.checksum)));
    const FileKey& key = claim.emplace(std::move(fresh.claim)).key();
    RETURN_IF_ERROR(parts.SweepIfFailed(CopyContent(record, fresh.files, row.content)));
    RETURN_IF_ERROR(parts.SweepIfFailed(parts.files.Sync(key, fresh.files, /*with_names=*/true)));
    row.edition = key.edition;
  } else {
    // A crash may have left bytes that a truncation cut off, which a restart would now take in.
    RETURN_IF_ERROR(parts.files.Shorten({block, row.edition}, row.content));
  }
  RETURN_IF_ERROR(
      parts.CommitRow(block, {.stamp = stamp, .content = row.content, .edition = row.edition}));
  if (row.packed) parts.has_garbage = true;
  auto replica = std::make_shared<OpenReplica>(parts, ReplicaLabel{block, stamp, row.content});
  replica->durable_ = row.content;
  replica->edition_ = row.edition;
  replica->names_durable_ = true;
  return replica;
}

std::shared_ptr<OpenReplica> OpenReplica::Recover(DiskParts& parts, Slots::Occupied occupied) {
  auto replica = std::make_shared<OpenReplica>(parts, occupied.label);
  replica->regions_ = occupied.slot.regions;
  replica->slot_ = std::move(occupied.slot);
  replica->status_ = {.in_slot = true, .may_lack_flushed_bytes = true};
  // A reader may have stayed while the disk was out of service.
  replica->was_read_ = true;
  return replica;
}

std::shared_ptr<OpenReplica> OpenReplica::Recover(DiskParts& parts, const BlockKey& block,
                                                  const ReplicaRow& row) {
  const auto files = parts.files.Open({block, row.edition}, OpenMode::kReadWrite);
  if (!files && files.error().code() == Code::kNotFound && row.content.length == 0 &&
      !row.tail_log) {
    // A power cut can keep a row and lose the names of files that were never synced.
    LogWarning("dropping an unfinished replica: {}", files.error().message());
    return nullptr;
  }
  auto replica = std::make_shared<OpenReplica>(parts, ReplicaLabel{block, row.stamp, row.content});
  replica->durable_ = row.content;
  replica->edition_ = row.edition;
  replica->status_.may_lack_flushed_bytes = true;
  replica->recovered_ = files ? replica->RecoverBytes(row, *files) : files.error();
  if (!replica->recovered_) {
    LogError("blk_{} cannot be used: {}", block.id, replica->recovered_.error().message());
  }
  replica->visible_length_ = replica->content_.length;
  return replica;
}

Result<void> OpenReplica::RecoverBytes(const ReplicaRow& row, const Regions& files) {
  if (row.tail_log) {
    Result<TailLog> log = parts_.tail_logs.Open(row.tail_log->number);
    if (log) {
      tail_log_ = *std::move(log);
      ASSIGN_OR_RETURN(durable_, tail_log_->Replay(*row.tail_log, files, row.content));
    } else if (log.error().code() == Code::kNotFound) {
      LogWarning("blk_{} may lack its last hsyncs: {}", block_.id, log.error().message());
    } else {
      return log.error();
    }
  }
  const Result<Content> content = BlockFiles::Recover(files, durable_);
  if (!content) {
    LogWarning("keeping only the synced bytes of blk_{}: {}", block_.id, content.error().message());
  }
  Publish(content ? *content : durable_);
  if (const auto again = WriteAgain(files, durable_, content_); !again) {
    std::ignore = Break(again.error());
  }
  return {};
}

Result<void> OpenReplica::Sync(Tenure tenure) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  if (temporary_) return {};
  if (tail_log_ && tail_log_->started()) {
    if (content_.length == durable_.length) return {};
    if (tail_log_->Add(regions_.data, durable_, content_)) {
      if (const auto synced = tail_log_->Sync(); !synced) return DropUnsynced(synced.error());
      durable_ = content_;
      return {};
    }
  }
  // Many writers hsync once, just before they close, and would gain nothing from a log.
  if (std::exchange(has_hsynced_, true) && !tail_log_ &&
      content_.length - durable_.length <= TailLog::kMaxRecordBytes) {
    tail_log_ = parts_.tail_logs.Take();
  }
  return CommitFiles(stamp_, /*finalized=*/false);
}

Result<void> OpenReplica::Commit(Tenure tenure, GenerationStamp stamp) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  RETURN_IF_ERROR(CommitFiles(stamp, /*finalized=*/false));
  temporary_ = false;
  claim_.reset();
  const std::scoped_lock state_lock(state_mutex_);
  stamp_ = stamp;
  return {};
}

void OpenReplica::NoteResumed() {
  const std::scoped_lock lock(state_mutex_);
  status_.may_lack_flushed_bytes = false;
}

Result<ReplicaInfo> OpenReplica::Finalize(Tenure tenure, GenerationStamp stamp) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  RETURN_IF_ERROR(slot_ ? parts_.SweepIfFailed(CommitToPack(stamp))
                        : CommitFiles(stamp, /*finalized=*/true));
  Close(Fail(Code::kProtocol, "blk_{} is already finalized", block_.id));
  return ReplicaRow{.stamp = stamp, .finalized = true, .content = content_}.Info(block_.id);
}

Result<void> OpenReplica::CommitFiles(GenerationStamp stamp, bool finalized) {
  RETURN_IF_ERROR(PrepareFiles());
  if (needs_sync_) {
    const auto synced = parts_.files.Sync(file_key(), regions_, !names_durable_);
    if (!synced) return DropUnsynced(synced.error());
    names_durable_ = true;
    needs_sync_ = false;
    durable_ = content_;
  }
  ReplicaRow row{.stamp = stamp, .finalized = finalized, .content = content_, .edition = edition_};
  // If the commit fails, either row may outlive a crash, so the log must stay as it is.
  if (tail_log_) row.tail_log = tail_log_->Renew();
  if (finalized) row.tail_log.reset();
  RETURN_IF_ERROR(parts_.CommitRow(block_, row));
  if (row.tail_log) tail_log_->Start(*row.tail_log);
  return {};
}

Result<void> OpenReplica::CommitToPack(GenerationStamp stamp) {
  ASSIGN_OR_RETURN(const Packs::Pending record,
                   parts_.packs.Add({block_, stamp, content_}, regions_));
  if (const auto synced = record.Sync(); !synced) return Break(synced.error());
  return parts_.CommitRow(
      block_, {.stamp = stamp, .finalized = true, .content = content_, .packed = record.place()});
}

// The kernel now takes the lost pages for clean, so a later sync would succeed, even one after a
// restart. Only what was durable before may stay.
Error OpenReplica::DropUnsynced(const Error& failed_sync) {
  Publish(durable_);
  if (const auto trimmed = BlockFiles::Trim(regions_, durable_); !trimmed) {
    LogError("dropping the unsynced bytes of blk_{}: {}", block_.id, trimmed.error().message());
  }
  return Break(failed_sync);
}

Error OpenReplica::Break(const Error& failed_sync) {
  const std::scoped_lock lock(state_mutex_);
  status_.broken = status_.may_lack_flushed_bytes = true;
  return failure_.emplace(failed_sync);
}

}  // namespace weft::datanode
