#include "namenode/blocks/reclaimer.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/log.h"
#include "namenode/blocks/balance/moves.h"
#include "namenode/blocks/repair/repairer.h"
#include "namenode/blocks/repair/surplus.h"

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

void Reclaimer::SuspectBlocksOf(std::span<const Replica> replicas) {
  std::vector<BlockId> row_ids;
  row_ids.reserve(replicas.size());
  for (const Replica& replica : replicas) row_ids.push_back(RowIdOf(replica.id));
  Suspect(row_ids);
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

bool Reclaimer::Step(Repairer& repairer, MoveRegister& moves) {
  if (safe_mode_.on()) {
    CancelCommands();
    return false;
  }
  const bool gathering = slices_to_gather_ > 0;
  if (gathering) {
    more_suspects_ = ExamineSlice(repairer, moves);
    slices_to_gather_ = more_suspects_ ? slices_to_gather_ - 1 : 0;
    nodes_per_step_ = CeilDiv(with_commands_.size(), kStepsToSend);
  } else {
    for (std::size_t sent = 0; sent < nodes_per_step_ && !with_commands_.empty(); ++sent) {
      with_commands_.extract(with_commands_.begin()).value()->SendDeletions();
    }
  }
  if (!with_commands_.empty()) return true;
  slices_to_gather_ = kSlicesPerCommand;
  return more_suspects_ || !gathering;
}

bool Reclaimer::ExamineSlice(Repairer& repairer, MoveRegister& moves) {
  std::vector<BlockId> blocks = TakeSuspects();
  // A trickle is left to gather, since a new block is named again and again.
  const bool full = blocks.size() == kReclaimSliceBlocks;
  const bool more = TakeBacklog(blocks) || full;
  for (const BlockId id : blocks) {
    const Result<void> examined = Examine(id, repairer, moves);
    if (!examined) NoteFailure(examined.error());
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
    if (!Responds(*node, now)) continue;
    // What was overdue last time, and has not been sent again, is no longer surplus.
    node->registration->RecallDeletions(now - kDeletionPatience, now,
                                        [this](BlockId row_id) { Suspect({&row_id, 1}); });
    for (const Replica& overdue : node->registration->OverdueDeletions(now - kDeletionPatience)) {
      if (const auto retried = Retry(*node->registration, overdue); !retried) {
        NoteFailure(retried.error());
      }
    }
  }
}

Result<void> Reclaimer::Retry(Registration& registration, const Replica& overdue) {
  const BlockId row_id = RowIdOf(overdue.id);
  ASSIGN_OR_RETURN(const auto holders, holders_.Of(row_id));
  const bool remains = std::ranges::any_of(holders, [&](const ReplicaHolder& holder) {
    return holder.replica.id == overdue.id && holder.replica.disk == overdue.disk &&
           holder.replica.stamp <= overdue.stamp;
  });
  // A full report may have taken the place of the answer.
  if (!remains) registration.NoteAnswer({.replica = overdue, .deleted = true});
  Suspect({&row_id, 1});
  return {};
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

Result<void> Reclaimer::Examine(BlockId row_id, Repairer& repairer, MoveRegister& moves) {
  // In this order: a block that is created between the two reads is then not yet issued, whereas
  // the other order would take it for a deleted one.
  const IssuedIds issued = catalog_.Issued();
  ASSIGN_OR_RETURN(const auto row, catalog_.FindBlock(row_id));
  repairer.CancelUnlessFor(row_id, row);
  if (row && row->state != BlockState::kComplete) {
    moves.Review(row_id, row, {});
    return {};
  }
  ASSIGN_OR_RETURN(const auto holders, holders_.Of(row_id));
  const ReplicaHolder* outgoing = moves.Review(row_id, row, holders);
  if (!row) {
    ASSIGN_OR_RETURN(const bool kept, catalog_.IsKeptForRollback(row_id));
    if (kept) return {};
    for (const ReplicaHolder& holder : holders) {
      if (WasIssued(issued, holder.replica)) Delete(holder, /*garbage=*/true);
    }
    return {};
  }
  const Assessment assessment = assessor_.Assess(*row, holders);
  if (assessment.urgency) repairer.Offer(row_id, *assessment.urgency);
  if (!assessment.has_surplus) return {};
  return Trim(*row, holders, issued, repairer.IsWorkingOn(row_id), outgoing);
}

Result<void> Reclaimer::Trim(const BlockRow& row, std::span<const ReplicaHolder> holders,
                             const IssuedIds& issued, bool being_repaired,
                             const ReplicaHolder* outgoing) {
  auto surplus =
      SurplusOf(row, holders, clock_.Now(), holders_.min_replication(), policies_, outgoing);
  std::erase_if(surplus, [&](const ReplicaHolder* holder) {
    // A deletion under the block's stamp could strike the copy that replaces its replica. The block
    // is named again after the repair.
    return !WasIssued(issued, holder->replica) ||
           (being_repaired && holder->replica.stamp == row.stamp);
  });
  if (surplus.empty()) return {};
  // The row, the replicas and the state of their nodes were read one after another. A replica that
  // went in between would look like one that stays, and an appended one like a damaged one.
  ASSIGN_OR_RETURN(const auto holders_now, holders_.Of(row.id));
  ASSIGN_OR_RETURN(const auto row_now, catalog_.FindBlock(row.id));
  if (!row_now || !SameContent(row, *row_now) || row.crcs != row_now->crcs ||
      !std::ranges::equal(holders, holders_now, {}, &ReplicaHolder::replica,
                          &ReplicaHolder::replica)) {
    Suspect({&row.id, 1});
    return {};
  }
  for (const ReplicaHolder* holder : surplus) Delete(*holder, /*garbage=*/false);
  return {};
}

void Reclaimer::Delete(const ReplicaHolder& holder, bool garbage) {
  if (!holder.disk->reported) return;  // A census follows its report.
  const std::shared_ptr<Registration>& registration = holder.node->registration;
  if (registration->QueueDeletion(holder.replica, holder.disk->usage.disk_id(), clock_.Now(),
                                  garbage)) {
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
