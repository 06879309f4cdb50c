// An open replica's writers and their bytes. open_replica_commit.cc makes those durable.
#include "datanode/store/open_replica.h"

#include <algorithm>
#include <utility>

namespace weft::datanode {
namespace {

constexpr std::uint64_t kWritebackStepBytes = 2 * kMiB;

}  // namespace

OpenReplica::OpenReplica(DiskParts& parts, const ReplicaLabel& label)
    : parts_(parts),
      block_(label.block),
      durable_{.checksum = label.content.checksum},
      stamp_(label.stamp),
      visible_length_(label.content.length) {
  Publish(label.content);
}

Result<std::shared_ptr<OpenReplica>> OpenReplica::Create(DiskParts& parts,
                                                         const ReplicaLabel& label,
                                                         bool temporary) {
  auto replica = std::make_shared<OpenReplica>(parts, label);
  replica->temporary_ = temporary;
  ASSIGN_OR_RETURN(std::optional<Slot> slot, parts.slots.Take());
  if (!slot) {
    RETURN_IF_ERROR(replica->MoveToFiles());
    return replica;
  }
  if (const auto labelled = temporary ? Result<void>() : slot->WriteLabel(label); !labelled) {
    parts.slots.Discard(*slot);
    return labelled.error();
  }
  replica->regions_ = slot->regions;
  replica->slot_ = std::move(slot);
  replica->status_.in_slot = true;
  return replica;
}

ReplicaLabel OpenReplica::label() const {
  const std::scoped_lock lock(state_mutex_);
  return {block_, stamp_, content_};
}

ReplicaInfo OpenReplica::info() const {
  const std::scoped_lock lock(state_mutex_);
  return {.id = block_.id, .stamp = stamp_, .length = content_.length};
}

OpenReplica::Status OpenReplica::status() const {
  const std::scoped_lock lock(state_mutex_);
  return status_;
}

std::uint64_t OpenReplica::visible_length() const {
  const std::scoped_lock lock(state_mutex_);
  return visible_length_;
}

Result<std::pair<Regions, ReplicaLabel>> OpenReplica::View() {
  RETURN_IF_ERROR(recovered_);
  std::unique_lock lock(state_mutex_);
  was_read_ = true;
  std::pair view(regions_, ReplicaLabel{block_, stamp_, content_});
  const FileKey key = file_key();
  lock.unlock();
  if (!view.first.data.file) {
    ASSIGN_OR_RETURN(view.first, parts_.files.Open(key, OpenMode::kRead));
  }
  return view;
}

OpenReplica::Tenure OpenReplica::Expel() {
  const std::scoped_lock lock(state_mutex_);
  tenure_ = tenure_.Next();
  status_.has_writer = false;
  if (interrupt_) std::exchange(interrupt_, nullptr)();
  return tenure_;
}

Result<OpenReplica::Tenure> OpenReplica::Fence(Patience patience) {
  const Tenure tenure = Expel();
  std::unique_lock call_in_progress(io_mutex_, std::defer_lock);
  // ThreadSanitizer does not see a lock that is timed by the steady clock.
  while (!call_in_progress.try_lock_until(std::chrono::system_clock::now() + DiskHealth::kTick)) {
    RETURN_IF_ERROR(parts_.health().RequireHope(patience));
  }
  const std::scoped_lock lock(state_mutex_);
  status_.has_writer = true;
  return tenure;
}

void OpenReplica::SetInterrupt(Tenure tenure, Interrupt interrupt) {
  const std::scoped_lock lock(state_mutex_);
  if (tenure == tenure_) interrupt_ = std::move(interrupt);
}

void OpenReplica::Release(Tenure tenure) {
  {
    const std::scoped_lock lock(state_mutex_);
    if (tenure != tenure_) return;
    interrupt_ = nullptr;
    status_.has_writer = false;
  }
  const std::scoped_lock lock(io_mutex_);
  if (temporary_) {
    if (claim_) parts_.has_garbage = true;
    Close(Fail(Code::kReplicaNotFound, "the copy of blk_{} was dropped", block_.id));
  } else if (!slot_ && CheckWritable(tenure)) {
    Relocate({});
  }
}

void OpenReplica::Abandon() {
  const std::scoped_lock lock(io_mutex_);
  Close(Fail(Code::kReplicaNotFound, "blk_{} was deleted", block_.id));
}

Result<void> OpenReplica::CheckWritable(Tenure tenure) const {
  RETURN_IF_ERROR(parts_.health().RequireService());
  const std::scoped_lock lock(state_mutex_);
  if (tenure != tenure_) {
    return Fail(Code::kIo, "the writer of blk_{} was fenced by a recovery or a deletion",
                block_.id);
  }
  if (failure_) return *failure_;
  return recovered_;
}

Result<void> OpenReplica::Append(Tenure tenure, std::uint64_t offset, ByteView data,
                                 ByteView sums) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  RETURN_IF_ERROR(CheckPacketShape(content_, offset, data, sums));
  const std::uint64_t end = offset + data.size();
  if (end <= content_.length) return {};
  RETURN_IF_ERROR(MakeRoom(end, end - content_.length + sums.size()));
  Result<void> stored = Store(offset, data, sums);
  if (!stored) ragged_ = true;
  return stored;
}

Result<void> OpenReplica::Fill(Tenure tenure, const Regions& from, const Content& content) {
  const std::scoped_lock lock(io_mutex_);
  RETURN_IF_ERROR(CheckWritable(tenure));
  RETURN_IF_ERROR(MakeRoom(content.length, content.stored_bytes()));
  RETURN_IF_ERROR(CopyContent(from, regions_, content));
  Publish(content);
  return {};
}

Result<void> OpenReplica::MakeRoom(std::uint64_t length, std::uint64_t more_bytes) {
  RETURN_IF_ERROR(parts_.space.Claim(more_bytes));
  if (!slot_ || !Slot::Fits(content_.checksum, length)) RETURN_IF_ERROR(PrepareFiles());
  needs_sync_ = true;
  return {};
}

Result<void> OpenReplica::Store(std::uint64_t offset, ByteView data, ByteView sums) {
  ASSIGN_OR_RETURN(const auto growth, appender_.Extend(content_, offset, data, sums));
  // Data first: if the process dies between the two, the old CRC still matches the old bytes.
  RETURN_IF_ERROR(regions_.data.Write(content_.length, growth.data));
  const std::uint64_t sums_offset = content_.next_sum_offset();
  RETURN_IF_ERROR(slot_ && !temporary_
                      ? slot_->WriteLabel({block_, stamp_, growth.after}, sums_offset, growth.sums)
                      : regions_.sums.Write(sums_offset, growth.sums));
  Publish(growth.after);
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

// The row needs no sync: if it is lost, so are only bytes that were never synced, and the files,
// being marked as loose, are removed.
Result<void> OpenReplica::MoveToFiles() {
  ASSIGN_OR_RETURN(auto fresh,
                   parts_.SweepIfFailed(parts_.loose.Create(block_, content_.checksum)));
  RETURN_IF_ERROR(parts_.SweepIfFailed(CopyContent(regions_, fresh.files, content_)));
  const std::uint32_t edition = fresh.claim.key().edition;
  if (temporary_) {
    claim_.emplace(std::move(fresh.claim));
  } else {
    const ReplicaRow row{.stamp = stamp_, .content = durable_, .edition = edition};
    RETURN_IF_ERROR(parts_.CommitRow(block_, row, ReplicaIndex::Durability::kUnsynced));
  }
  {
    const std::scoped_lock lock(state_mutex_);
    edition_ = edition;
  }
  Relocate(std::move(fresh.files));
  ragged_ = false;
  return {};
}

/// Has the replica in its own files, open, and holding exactly content_.
Result<void> OpenReplica::PrepareFiles() {
  if (slot_) return MoveToFiles();
  if (!regions_.data.file) {
    ASSIGN_OR_RETURN(Regions files, parts_.files.Open(file_key(), OpenMode::kReadWrite));
    Relocate(std::move(files));
    ragged_ = true;
  }
  if (!ragged_) return {};
  needs_sync_ = true;
  RETURN_IF_ERROR(BlockFiles::Trim(regions_, content_));
  ragged_ = false;
  return {};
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
  status_.in_slot = false;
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
  temporary_ = false;
  parts_.space.ResizeUnfinished(content_.stored_bytes(), 0);
  Relocate({});
  claim_.reset();
  if (tail_log_) parts_.tail_logs.Recycle(*std::exchange(tail_log_, std::nullopt));
}

}  // namespace weft::datanode
