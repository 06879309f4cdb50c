#include "namenode/blocks/reclaimer.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/log.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kReclaimSliceBlocks = 64;
// A command costs as much as a hundred of its deletions.
constexpr int kSlicesPerCommand = 8;
// If all DataNodes got their commands at once, their answers would hold calls up.
constexpr std::size_t kStepsToSend = 16;

bool HasRoomForSlice(const Registration& registration) {
  const auto [replicated, striped] = registration.unanswered();
  return replicated + striped + kReclaimSliceBlocks <= kMaxUnansweredDeletions;
}

// Returns how many it moved.
std::size_t MoveSlice(absl::btree_set<BlockId>& from, std::vector<BlockId>& to) {
  const std::size_t count = std::min(from.size(), kReclaimSliceBlocks);
  const auto end = std::next(from.begin(), static_cast<std::ptrdiff_t>(count));
  to.insert(to.end(), from.begin(), end);
  from.erase(from.begin(), end);
  return count;
}

}  // namespace

void Reclaimer::Suspect(std::span<const BlockId> row_ids) {
  const std::lock_guard lock(mutex_);
  if (suspects_.size() + row_ids.size() > kMaxSuspectBlocks) {
    wants_census_ = true;
    return;
  }
  suspects_.insert(row_ids.begin(), row_ids.end());
}

void Reclaimer::SuspectAll() {
  const std::lock_guard lock(mutex_);
  wants_census_ = true;
}

bool Reclaimer::TakeCensusRequest() {
  const std::lock_guard lock(mutex_);
  return !safe_mode_.on() && std::exchange(wants_census_, false);
}

void Reclaimer::Forget() {
  CancelCommands();
  backlogs_.clear();
  backlog_blocks_ = 0;
  const std::lock_guard lock(mutex_);
  suspects_.clear();
  wants_census_ = false;
}

bool Reclaimer::Step() {
  if (safe_mode_.on()) {
    CancelCommands();
    return false;
  }
  if (slices_to_gather_ > 0) {
    more_suspects_ = ExamineSlice();
    slices_to_gather_ = more_suspects_ ? slices_to_gather_ - 1 : 0;
    nodes_per_step_ = CeilDiv(with_commands_.size(), kStepsToSend);
  } else {
    for (std::size_t sent = 0; sent < nodes_per_step_ && !with_commands_.empty(); ++sent) {
      with_commands_.extract(with_commands_.begin()).value()->SendDeletions();
    }
  }
  if (!with_commands_.empty()) return true;
  slices_to_gather_ = kSlicesPerCommand;
  return more_suspects_;
}

bool Reclaimer::ExamineSlice() {
  std::vector<BlockId> blocks = TakeSuspects();
  // A trickle is left to gather, since a new block is named again and again.
  const bool full = blocks.size() == kReclaimSliceBlocks;
  const bool more = TakeBacklog(blocks) || full;
  for (const BlockId id : blocks) {
    if (const auto examined = Examine(id); !examined) NoteFailure(examined.error());
  }
  return more;
}

// Their blocks are judged again.
void Reclaimer::CancelCommands() {
  for (const auto& registration : std::exchange(with_commands_, {})) {
    Suspect(registration->CancelUnsentDeletions());
  }
  slices_to_gather_ = kSlicesPerCommand;
}

void Reclaimer::RetryFailures() {
  if (std::exchange(failed_, false)) SuspectAll();
  const Instant now = clock_.Now();
  for (const NodeRef& node : roster_.All()) {
    // Sending a silent node more would only pile commands up.
    if (!node->LiveAt(now)) continue;
    Suspect(node->registration->GiveUpDeletions(now - kDeletionPatience));
  }
}

std::vector<BlockId> Reclaimer::TakeSuspects() {
  const std::lock_guard lock(mutex_);
  std::vector<BlockId> taken;
  MoveSlice(suspects_, taken);
  return taken;
}

bool Reclaimer::TakeBacklog(std::vector<BlockId>& blocks) {
  for (auto entry = backlogs_.begin(); entry != backlogs_.end();) {
    Backlog& backlog = entry->second;
    const NodeRef node = roster_.Find(entry->first);
    if (!node || !node->registration) {
      backlog_blocks_ -= backlog.blocks.size();
      entry = backlogs_.erase(entry);  // Its next full report brings a census.
    } else if (!HasRoomForSlice(*node->registration)) {
      ++entry;
    } else {
      backlog_blocks_ -= MoveSlice(backlog.blocks, blocks);
      if (backlog.blocks.empty()) {
        if (backlog.overflowed) SuspectAll();
        backlogs_.erase(entry);
      }
      return true;
    }
  }
  return false;
}

Result<void> Reclaimer::Examine(BlockId row_id) {
  // In this order: a block that is created between the two reads is then not yet issued, whereas
  // the other order would take it for a deleted one.
  const IssuedIds issued = catalog_.Issued();
  ASSIGN_OR_RETURN(const auto row, catalog_.FindBlock(row_id));
  if (row && row->state != BlockState::kComplete) return {};
  ASSIGN_OR_RETURN(const auto holders, holders_.Of(row_id));
  for (const ReplicaHolder& holder : holders) {
    if (!WasIssued(issued, holder.replica)) continue;
    if (!row || (JudgeReplica(*row, holder.replica) == ReplicaVerdict::kStale &&
                 IsSafelyHeld(*row, holders))) {
      Delete(holder);
    }
  }
  return {};
}

bool Reclaimer::IsSafelyHeld(const BlockRow& row, std::span<const ReplicaHolder> holders) const {
  const auto is_certain = [](const ReplicaHolder& holder, ReplicaVerdict verdict) {
    return verdict == ReplicaVerdict::kGood && holder.live && holder.disk->reported &&
           !holder.node->registration->rows_lag();
  };
  return CountPieces(row, holders, is_certain) >= PiecesToComplete(row, holders_.min_replication());
}

void Reclaimer::Delete(const ReplicaHolder& holder) {
  if (!holder.disk->reported) return;  // A census follows its report.
  const std::shared_ptr<Registration>& registration = holder.node->registration;
  if (registration->QueueDeletion(holder.replica, holder.disk->usage.disk_id(), clock_.Now())) {
    with_commands_.insert(registration);
    return;
  }
  Backlog& backlog = backlogs_[holder.node->hello.uuid()];
  if (backlog_blocks_ == kMaxSuspectBlocks) {
    backlog.overflowed = true;
    return;
  }
  if (backlog.blocks.insert(RowIdOf(holder.replica.id)).second) ++backlog_blocks_;
}

void Reclaimer::NoteFailure(const Error& error) {
  if (!std::exchange(failed_, true)) LogError("cannot reclaim blocks for now: {}", error.message());
}

}  // namespace weft::namenode
