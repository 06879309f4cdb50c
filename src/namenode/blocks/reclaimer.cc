#include "namenode/blocks/reclaimer.h"

#include "common/log.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kReclaimSliceBlocks = 1000;

bool HasRoomForSlice(const Registration& registration) {
  const auto [replicated, striped] = registration.unanswered();
  return replicated + striped + kReclaimSliceBlocks <= kMaxUnansweredDeletions;
}

}  // namespace

void Reclaimer::Suspect(std::span<const BlockId> row_ids) {
  const std::lock_guard lock(mutex_);
  if (suspects_.size() + row_ids.size() > kMaxSuspectBlocks) {
    sweep_all_ = true;
    return;
  }
  suspects_.insert(row_ids.begin(), row_ids.end());
}

void Reclaimer::SweepDisk(DiskNumber disk) {
  const std::lock_guard lock(mutex_);
  disks_to_sweep_.insert(disk);
}

void Reclaimer::SweepAllDisks() {
  const std::lock_guard lock(mutex_);
  sweep_all_ = true;
}

bool Reclaimer::Step() {
  if (safe_mode_.on()) return false;
  StartRequestedSweeps();
  std::vector<BlockId> blocks = TakeSuspects();
  const std::optional<std::vector<BlockId>> swept = AdvanceSweep();
  if (swept) blocks.insert(blocks.end(), swept->begin(), swept->end());

  for (const BlockId id : blocks) {
    if (const auto examined = Examine(id); !examined) NoteFailure(examined.error());
  }
  // If safe mode began meanwhile, the commands stay unsent and the blocks are judged again.
  const bool allowed = !safe_mode_.on();
  for (const auto& registration : std::exchange(with_commands_, {})) {
    if (allowed) {
      registration->SendDeletions();
    } else {
      registration->CancelUnsentDeletions();
    }
  }
  if (!allowed) Suspect(blocks);
  return swept || !blocks.empty();
}

void Reclaimer::RetryFailures() {
  if (std::exchange(failed_, false)) SweepAllDisks();
  const Instant now = clock_.Now();
  for (const NodeRef& node : roster_.All()) {
    // Sending a silent node more would only pile commands up.
    if (!node->LiveAt(now)) continue;
    for (const DiskNumber disk : node->registration->GiveUpDeletions(now - kDeletionPatience)) {
      SweepDisk(disk);
    }
  }
}

std::vector<BlockId> Reclaimer::TakeSuspects() {
  const std::lock_guard lock(mutex_);
  std::vector<BlockId> taken;
  while (!suspects_.empty() && taken.size() < kReclaimSliceBlocks) {
    taken.push_back(suspects_.extract(suspects_.begin()).value());
  }
  return taken;
}

void Reclaimer::StartRequestedSweeps() {
  std::unique_lock lock(mutex_);
  std::set<DiskNumber> disks = std::exchange(disks_to_sweep_, {});
  const bool all = std::exchange(sweep_all_, false);
  lock.unlock();
  if (all) {
    for (const NodeRef& node : roster_.All()) {
      for (const RosterDisk& disk : node->disks) disks.insert(disk.number);
    }
  }
  // A sweep that is under way runs to its end first, so that none can starve.
  for (const DiskNumber disk : disks) {
    Sweep& sweep = sweeps_[disk];
    sweep.again = sweep.after.has_value();
  }
}

std::optional<std::vector<BlockId>> Reclaimer::AdvanceSweep() {
  for (auto entry = sweeps_.begin(); entry != sweeps_.end();) {
    auto& [disk, sweep] = *entry;
    const NodeRef node = roster_.OwnerOf(disk);
    if (!node || !node->FindDisk(disk)->reported) {
      entry = sweeps_.erase(entry);  // Its next full report starts another.
      continue;
    }
    if (!HasRoomForSlice(*node->registration)) {
      ++entry;
      continue;
    }
    const auto slice = table_.OnDisk(disk, sweep.after, kReclaimSliceBlocks);
    std::vector<BlockId> blocks;
    if (slice) {
      for (const Replica& replica : *slice) blocks.push_back(RowIdOf(replica.id));
    } else {
      NoteFailure(slice.error());
    }
    if (blocks.size() == kReclaimSliceBlocks) {
      sweep.after = slice->back().id;
    } else if (sweep.again) {
      sweep = {};
    } else {
      sweeps_.erase(entry);
    }
    return blocks;
  }
  return std::nullopt;
}

Result<void> Reclaimer::Examine(BlockId row_id) {
  ASSIGN_OR_RETURN(const auto holders, holders_.Of(row_id));
  if (holders.empty()) return {};
  // In this order: a block that is created between the two reads is then not yet issued, whereas
  // the other order would take it for a deleted one.
  const IssuedIds issued = catalog_.Issued();
  ASSIGN_OR_RETURN(const auto row, catalog_.FindBlock(row_id));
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
  return row.state == BlockState::kComplete &&
         CountPieces(row, holders, is_certain) >= PiecesToComplete(row, holders_.min_replication());
}

void Reclaimer::Delete(const ReplicaHolder& holder) {
  if (!holder.disk->reported) return;  // It is swept after its report.
  const std::shared_ptr<Registration>& registration = holder.node->registration;
  if (registration->QueueDeletion(holder.replica, holder.disk->usage.disk_id(), clock_.Now())) {
    with_commands_.insert(registration);
  } else {
    SweepDisk(holder.replica.disk);
  }
}

void Reclaimer::NoteFailure(const Error& error) {
  if (!std::exchange(failed_, true)) LogError("cannot reclaim blocks for now: {}", error.message());
}

}  // namespace weft::namenode
