#include "datanode/store/open_replica.h"

#include <algorithm>
#include <utility>

#include "common/log.h"

namespace weft::datanode {
namespace {

constexpr std::uint64_t kWritebackStepBytes = 2 * kMiB;

/// Gives a replica files of its own, filled from `from`. They are loose until a row owns them.
Result<Regions> CopyToFiles(DiskParts& parts, const BlockKey& block, const Regions& from,
                            const Content& content) {
  RETURN_IF_ERROR(parts.index->MarkLoose(block));
  ASSIGN_OR_RETURN(Regions files, parts.files.Create(block, content.checksum));
  RETURN_IF_ERROR(CopyContent(from, files, content));
  return files;
}

/// Calls the reclaimer for whatever a failed step has left.
template <typename T>
Result<T> SweepIfFailed(DiskParts& parts, Result<T> outcome) {
  if (!outcome) parts.has_garbage = true;
  return outcome;
}

Result<void> CommitRow(DiskParts& parts, const BlockKey& block, const ReplicaRow& row,
                       ReplicaIndex::Durability durability = ReplicaIndex::Durability::kSynced) {
  return SweepIfFailed(parts, parts.index->Commit({{block, row}}, durability));
}

Result<void> Unpack(DiskParts& parts, const BlockKey& block, const ReplicaRow& row) {
  ASSIGN_OR_RETURN(const Regions record, parts.packs.Open(*row.packed, row.content));
  ASSIGN_OR_RETURN(const Regions files, CopyToFiles(parts, block, record, row.content));
  return parts.files.Sync(block, files, /*with_names=*/true);
}

}  // namespace

OpenReplica::OpenReplica(DiskParts& parts, const ReplicaLabel& label, const Content& durable)
    : parts_(parts),
      block_(label.block),
      durable_(durable),
      stamp_(label.stamp),
      visible_length_(label.content.length) {
  Publish(label.content);
}

OpenReplica::OpenReplica(DiskParts& parts, const ReplicaLabel& label, Slot slot)
    : OpenReplica(parts, label, Content{.checksum = label.content.checksum}) {
  regions_ = slot.regions;
  slot_ = std::move(slot);
}

Result<std::shared_ptr<OpenReplica>> OpenReplica::Create(DiskParts& parts,
                                                         const ReplicaLabel& label) {
  ASSIGN_OR_RETURN(std::optional<Slot> slot, parts.slots.Take());
  if (!slot) {
    auto replica = std::make_shared<OpenReplica>(parts, label, label.content);
    RETURN_IF_ERROR(replica->MoveToFiles());
    return replica;
  }
  if (const auto labelled = slot->WriteLabel(label); !labelled) {
    parts.slots.Discard(*slot);
    return labelled.error();
  }
  return std::make_shared<OpenReplica>(parts, label, *std::move(slot));
}

Result<std::shared_ptr<OpenReplica>> OpenReplica::Unfinalize(DiskParts& parts,
                                                             const BlockKey& block,
                                                             const ReplicaRow& row,
                                                             GenerationStamp stamp) {
  if (row.packed) RETURN_IF_ERROR(SweepIfFailed(parts, Unpack(parts, block, row)));
  RETURN_IF_ERROR(CommitRow(parts, block, {.stamp = stamp, .content = row.content}));
  if (row.packed) parts.has_garbage = true;
  return std::make_shared<OpenReplica>(parts, ReplicaLabel{block, stamp, row.content}, row.content);
}

ReplicaLabel OpenReplica::label() const {
  const std::scoped_lock lock(state_mutex_);
  return {block_, stamp_, content_};
}

ReplicaInfo OpenReplica::info() const {
  const std::scoped_lock lock(state_mutex_);
  return {.id = block_.id, .stamp = stamp_, .length = content_.length};
}

Result<std::unique_ptr<ReplicaReader>> OpenReplica::Read() {
  std::unique_lock lock(state_mutex_);
  was_read_ = true;
  Regions regions = regions_;
  const ReplicaRow view{.stamp = stamp_, .content = content_};
  const std::uint64_t visible_length = visible_length_;
  lock.unlock();
  if (!regions.data.file) {
    ASSIGN_OR_RETURN(regions, parts_.files.Open(block_, OpenMode::kRead));
  }
  return MakeReplicaReader(std::move(regions), view.content, view.Info(block_.id), visible_length);
}

OpenReplica::Tenure OpenReplica::Fence() {
  std::unique_lock state_lock(state_mutex_);
  const Tenure tenure = tenure_ = tenure_.Next();
  if (interrupt_) std::exchange(interrupt_, nullptr)();
  state_lock.unlock();
  const std::scoped_lock call_in_progress(io_mutex_);
  return tenure;
}

void OpenReplica::SetInterrupt(Interrupt interrupt) {
  const std::scoped_lock lock(state_mutex_);
  interrupt_ = std::move(interrupt);
}

void OpenReplica::Release(Tenure tenure) {
  {
    const std::scoped_lock lock(state_mutex_);
    if (tenure != tenure_) return;
    interrupt_ = nullptr;
  }
  const std::scoped_lock lock(io_mutex_);
  if (!slot_ && CheckWritable(tenure)) Relocate({});
}

Result<void> OpenReplica::CheckWritable(Tenure tenure) const {
  const std::scoped_lock lock(state_mutex_);
  if (tenure != tenure_) {
    return Fail(Code::kIo, "the writer of blk_{} was fenced by a recovery or a deletion",
                block_.id);
  }
  if (failure_) return *failure_;
  return {};
}

Result<void> OpenReplica::Append(Tenure tenure, std::uint64_t offset, ByteView data,
                                 ByteView sums) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  RETURN_IF_ERROR(CheckPacketShape(content_, offset, data, sums));
  const std::uint64_t end = offset + data.size();
  if (end <= content_.length) return {};
  RETURN_IF_ERROR(parts_.space.Claim(end - content_.length + sums.size()));
  if (!slot_ || !Slot::Fits(content_.checksum, end)) RETURN_IF_ERROR(PrepareFiles());
  needs_sync_ = true;
  Result<void> stored = Store(offset, data, sums);
  if (!stored) ragged_ = true;
  return stored;
}

Result<void> OpenReplica::Store(std::uint64_t offset, ByteView data, ByteView sums) {
  ASSIGN_OR_RETURN(const Content grown, appender_.Append(regions_, content_, offset, data, sums));
  if (slot_) RETURN_IF_ERROR(slot_->WriteLabel({block_, stamp_, grown}));
  Publish(grown);
  StartWriteback();
  return {};
}

// Whole steps only: a write to a page that is on its way to the device may have to wait for it.
void OpenReplica::StartWriteback() {
  const std::uint64_t end = RoundDown(content_.length, kWritebackStepBytes);
  if (end <= writeback_end_) return;
  regions_.data.file->StartWriteback(writeback_end_, end - writeback_end_);
  writeback_end_ = end;
}

void OpenReplica::SetVisibleLength(Tenure tenure, std::uint64_t length) {
  const std::scoped_lock lock(state_mutex_);
  if (tenure != tenure_) return;
  visible_length_ = std::max(visible_length_, std::min(length, content_.length));
}

Result<void> OpenReplica::Sync(Tenure tenure, std::optional<GenerationStamp> stamp) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  return CommitFiles({.stamp = stamp.value_or(stamp_), .content = content_});
}

Result<ReplicaInfo> OpenReplica::Finalize(Tenure tenure, std::optional<GenerationStamp> stamp) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  const ReplicaRow row{.stamp = stamp.value_or(stamp_), .finalized = true, .content = content_};
  RETURN_IF_ERROR(slot_ ? SweepIfFailed(parts_, CommitToPack(row)) : CommitFiles(row));
  Close(Fail(Code::kProtocol, "blk_{} is already finalized", block_.id));
  return row.Info(block_.id);
}

void OpenReplica::Abandon() {
  const std::scoped_lock lock(io_mutex_);
  Close(Fail(Code::kReplicaNotFound, "blk_{} was deleted", block_.id));
}

// The row needs no sync: if it is lost, so are only bytes that were never synced, and the mark left
// by CopyToFiles has the files removed.
Result<void> OpenReplica::MoveToFiles() {
  ASSIGN_OR_RETURN(Regions files,
                   SweepIfFailed(parts_, CopyToFiles(parts_, block_, regions_, content_)));
  RETURN_IF_ERROR(CommitRow(parts_, block_, {.stamp = stamp_, .content = durable_},
                            ReplicaIndex::Durability::kUnsynced));
  Relocate(std::move(files));
  ragged_ = false;
  return {};
}

/// Has the replica in its own files, open, and holding exactly content_.
Result<void> OpenReplica::PrepareFiles() {
  if (slot_) return MoveToFiles();
  if (!regions_.data.file) {
    ASSIGN_OR_RETURN(Regions files, parts_.files.Open(block_, OpenMode::kReadWrite));
    Relocate(std::move(files));
    ragged_ = true;
  }
  if (!ragged_) return {};
  needs_sync_ = true;
  RETURN_IF_ERROR(BlockFiles::Trim(regions_, content_));
  ragged_ = false;
  return {};
}

Result<void> OpenReplica::CommitFiles(const ReplicaRow& row) {
  RETURN_IF_ERROR(PrepareFiles());
  if (needs_sync_) {
    if (const auto synced = parts_.files.Sync(block_, regions_, !names_durable_); !synced) {
      // The kernel now takes the lost pages for clean, so a later sync would succeed, even one
      // after a restart. Only what was durable before may stay.
      failure_ = synced.error();
      Publish(durable_);
      if (const auto trimmed = BlockFiles::Trim(regions_, durable_); !trimmed) {
        LogError("dropping the unsynced bytes of blk_{}: {}", block_.id, trimmed.error().message());
      }
      return synced.error();
    }
    names_durable_ = true;
    needs_sync_ = false;
    durable_ = content_;
  }
  RETURN_IF_ERROR(CommitRow(parts_, block_, row));
  const std::scoped_lock lock(state_mutex_);
  stamp_ = row.stamp;
  return {};
}

Result<void> OpenReplica::CommitToPack(ReplicaRow row) {
  ASSIGN_OR_RETURN(const Packs::Pending record,
                   parts_.packs.Add({block_, row.stamp, content_}, regions_));
  if (const auto synced = record.Sync(); !synced) return failure_.emplace(synced.error());
  row.packed = record.place();
  return CommitRow(parts_, block_, row);
}

void OpenReplica::Publish(const Content& content) {
  parts_.space.ResizeUnfinished(content_.stored_bytes(), content.stored_bytes());
  const std::scoped_lock lock(state_mutex_);
  content_ = content;
  visible_length_ = std::min(visible_length_, content.length);
}

/// Leaves the slot or files where the bytes were.
void OpenReplica::Relocate(Regions regions) {
  std::unique_lock lock(state_mutex_);
  std::swap(regions_, regions);
  const bool was_read = was_read_;
  lock.unlock();
  if (!slot_) return;
  if (was_read) {
    parts_.slots.Discard(*slot_);
  } else {
    parts_.slots.Recycle(*std::move(slot_));
  }
  slot_.reset();
}

void OpenReplica::Close(Error why) {
  failure_ = std::move(why);
  parts_.space.ResizeUnfinished(content_.stored_bytes(), 0);
  Relocate({});
}

}  // namespace weft::datanode
