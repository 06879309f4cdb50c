#include "namenode/blocks/repair/repairer.h"

#include <algorithm>

#include "common/log.h"
#include "namenode/blocks/repair/task_parts.h"

namespace weft::namenode {
namespace {

constexpr int kRepairSliceBlocks = 64;
constexpr std::size_t kMaxNamedBlocks = 10'000;
constexpr std::chrono::seconds kRepairWarningPeriod{1};

bool IsSamePlace(const proto::PiecePlace& one, const proto::PiecePlace& other) {
  return one.index() == other.index() && one.uuid() == other.uuid();
}

int WeightOfRepair(const BlockRow& row) { return Loads::WeightOf(BytesAtIndex(row, 0)); }

std::uint64_t BytesRestoredBy(const proto::Task& task, const BlockRow& row) {
  std::uint64_t bytes = 0;
  for (const proto::PiecePlace& target : task.restore().targets()) {
    bytes += BytesAtIndex(row, static_cast<int>(target.index()));
  }
  return bytes;
}

}  // namespace

void Repairer::Offer(BlockId row_id, Urgency urgency) {
  if (IsWorkingOn(row_id)) return;
  const Setbacks::Setback& setback = setbacks_.Of(row_id);
  if (setback.rests_until && urgency >= setback.urgency) return;
  queue_.Add({.urgency = urgency, .id = row_id});
}

void Repairer::LookAt(BlockId row_id) {
  {
    const std::lock_guard lock(mutex_);
    if (named_.size() < kMaxNamedBlocks) {
      named_.push_back(row_id);
    } else {
      parts_.reclaimer.Suspect({&row_id, 1});
    }
  }
  wake_();
}

void Repairer::CancelUnlessFor(BlockId row_id, const std::optional<BlockRow>& row) {
  const auto found = by_block_.find(row_id);
  if (found == by_block_.end()) return;
  const Flight& flight = *found->second;
  if (row && SameContent(flight.row, *row)) return;
  flight.Cancel(Fail(Code::kNotFound, "the block was changed or deleted meanwhile"));
}

bool Repairer::MayWork() {
  if (parts_.safe_mode.on()) {
    awaits_reports_ = awaits_reports_ || parts_.safe_mode.starting();
    return false;
  }
  // Start-up ends once blocks are readable, when most of their replicas may still be unknown.
  awaits_reports_ = awaits_reports_ && parts_.roster.ExpectsReports();
  return !awaits_reports_;
}

bool Repairer::Step() {
  auto arrived = flights_.TakeEnded();
  for (auto& [flight, outcome] : arrived) Land(flight, std::move(outcome));
  TakeNamed();
  setbacks_.ResumeDue(parts_.clock.Now(), queue_);
  const bool refill = queue_.TakeRefillRequest();
  if (refill) parts_.reclaimer.SuspectAll();
  if (queue_.empty() && flights_.empty()) loads_ = {};  // Nodes that have gone leave no gates.
  const bool dispatched = MayWork() && !queue_.empty() && DispatchSlice();
  ShowProgress();
  return dispatched || refill || !arrived.empty();
}

void Repairer::Forget() {
  for (const auto& [row_id, flight] : by_block_) parts_.held_room.Release(row_id);
  flights_.Forget();
  by_block_.clear();
  queue_.Clear();
  setbacks_ = {};
  loads_ = {};
  ShowProgress();
}

void Repairer::ShowProgress() {
  progress_.queued_blocks = queue_.size();
  progress_.running_tasks = flights_.size();
  const std::lock_guard lock(mutex_);
  shown_ = progress_;
}

RepairProgress Repairer::progress() const {
  const std::lock_guard lock(mutex_);
  return shown_;
}

void Repairer::TakeNamed() {
  std::unique_lock lock(mutex_);
  const std::vector<BlockId> named = std::exchange(named_, {});
  lock.unlock();
  for (const BlockId row_id : named) Offer(row_id, Urgency::kNoSpare);
  if (!named.empty()) parts_.reclaimer.Suspect(named);
}

bool Repairer::DispatchSlice() {
  std::optional<TargetPool> targets;
  std::optional<RepairQueue::Entry> entry;
  Senders senders;
  for (int taken = 0; taken < kRepairSliceBlocks && flights_.size() < kMaxRepairTasks; ++taken) {
    entry = queue_.Take(entry, [&](Gate gate) { return loads_.IsOpen(gate); });
    if (!entry) break;
    if (!targets) targets.emplace(parts_);
    if (const auto dispatched = Dispatch(entry->id, *targets, senders); !dispatched) {
      NoteFailure(entry->id, dispatched.error());
      setbacks_.Rest(entry->id, entry->urgency, {}, targets->all().now);
    }
  }
  for (const auto& registration : senders) registration->SendTasks();
  return targets.has_value();
}

Result<void> Repairer::Dispatch(BlockId row_id, const TargetPool& targets, Senders& senders) {
  // A rest may end after something more urgent has cut it short.
  if (IsWorkingOn(row_id)) return {};
  ASSIGN_OR_RETURN(auto row, parts_.catalog.FindBlock(row_id));
  if (!row || row->state != BlockState::kComplete) {
    setbacks_.Forget(row_id);
    return {};
  }
  ASSIGN_OR_RETURN(const auto holders, parts_.holders.Of(row_id));
  const Assessment assessment = parts_.assessor.Assess(*row, holders);
  const Setbacks::Setback& setback = setbacks_.Of(row_id);
  const PlanningContext context{
      .targets = targets,
      .loads = loads_,
      .watch = watch_,
      .shunned = setback.shunned,
      .policy = targets.mixed() ? &parts_.policies.FindOrDefault(*row) : nullptr};
  // A reader may be wrong, so its word is checked first; but not by the same node again and again.
  std::optional<RepairPlan> plan = PlanVerification(*row, holders, context);
  if (!plan || setback.count % 2 == 1) {
    if (auto restore = PlanRestore(*row, holders, assessment, context)) plan = std::move(restore);
  }
  if (!plan || !assessment.urgency) {
    if (assessment.has_unrecorded_crc) findings_.NoteReported(*row, UnrecordedCrcs(*row, holders));
    setbacks_.Forget(row_id);
    return {};
  }
  const auto closed =
      std::ranges::find_if(plan->gates, [&](Gate gate) { return !loads_.IsOpen(gate); });
  if (closed != plan->gates.end()) {
    queue_.Add({.urgency = *assessment.urgency, .gate = *closed, .id = row_id});
    return {};
  }
  senders.insert(plan->runner->registration);
  Launch({.row = *std::move(row),
          .runner = plan->runner,
          .patience = Patience(targets.all().now + ((setback.count + 1) * kTaskPatience)),
          .note = {.urgency = *assessment.urgency,
                   .salvages = assessment.salvageable && plan->task.has_restore(),
                   .plan = *std::move(plan)}});
  return {};
}

void Repairer::Launch(Flight flight) {
  BlockRow& row = flight.row;
  row.targets.clear();
  for (const proto::PiecePlace& target : flight.note.plan.task.restore().targets()) {
    row.targets.push_back({.node_uuid = target.uuid(), .disk_id = target.disk_id()});
  }
  if (!row.targets.empty()) parts_.held_room.Hold(row, BytesAtIndex(row, 0));
  loads_.Charge(flight.note.plan.gates, WeightOfRepair(row));
  proto::Task task = flight.note.plan.task;
  const Flight& queued = flights_.Queue(std::move(task), std::move(flight));
  by_block_.emplace(queued.row.id, &queued);
}

void Repairer::Land(const Flight& flight, Result<proto::TaskResult> outcome) {
  const BlockId row_id = flight.row.id;
  by_block_.erase(row_id);
  loads_.Charge(flight.note.plan.gates, -WeightOfRepair(flight.row));
  parts_.held_room.Release(row_id);

  const auto take = [&]() -> Result<bool> {
    if (!outcome) return outcome.error();
    if (flight.note.plan.task.has_restore()) return TakeRestore(flight, *outcome);
    RETURN_IF_ERROR(TakeVerdict(flight, *outcome));
    return true;
  };
  const Result<bool> shows = take();
  ++(shows ? progress_.completed_tasks : progress_.failed_tasks);
  if (shows) progress_.restored_bytes += BytesRestoredBy(flight.note.plan.task, flight.row);
  if (shows && *shows) {
    if (flight.note.plan.task.has_restore()) {
      setbacks_.Forget(row_id);
    } else {
      // Its setbacks stay until it needs nothing, as a restore may blame a sound source every time.
      queue_.Add({.urgency = flight.note.urgency, .id = row_id});
    }
    parts_.reclaimer.Suspect({&row_id, 1});
    return;
  }
  std::vector<std::string> culprits;
  if (!shows) {
    const RosterNode& runner = *flight.runner;
    if (shows.error().code() != Code::kNotFound) {
      NoteFailure(row_id, shows.error().While(fmt::format("on DataNode {}:{}", runner.hello.ip(),
                                                          runner.hello.transfer_port())));
    }
    if (outcome) {
      for (const auto& place : outcome->unreachable()) culprits.push_back(place.uuid());
    }
    if (culprits.empty()) culprits.push_back(runner.hello.uuid());
  }
  // The same damaged pieces would give the same result.
  const bool hopeless = flight.note.salvages && !shows && outcome && outcome->unreachable().empty();
  const auto since = hopeless ? std::nullopt : std::optional(parts_.clock.Now());
  if (setbacks_.Rest(row_id, flight.note.urgency, culprits, since)) {
    parts_.reclaimer.Suspect({&row_id, 1});
  }
}

Result<void> Repairer::TakeVerdict(const Flight& flight, const proto::TaskResult& result) const {
  if (!result.failure().empty()) return Error{Code::kIo, result.failure()};
  const BlockId id(flight.note.plan.task.verify_replica().block_id());
  const bool damaged = !result.damaged().empty();
  ASSIGN_OR_RETURN(const auto holders, parts_.holders.Of(flight.row.id));
  for (const ReplicaHolder& holder : holders) {
    // The DataNode's scanner may have found damage meanwhile.
    if (holder.replica.id != id || holder.replica.damaged ||
        holder.node->hello.uuid() != flight.runner->hello.uuid()) {
      continue;
    }
    LogInfo("DataNode {}:{} finds its blk_{} {}", holder.node->hello.ip(),
            holder.node->hello.transfer_port(), id, damaged ? "damaged" : "sound");
    RETURN_IF_ERROR(parts_.table->SetDamaged(holder.replica.disk, id, flight.row.stamp, damaged));
  }
  return {};
}

Result<bool> Repairer::TakeRestore(const Flight& flight, proto::TaskResult& result) {
  const auto& targets = flight.note.plan.task.restore().targets();
  // A target's old piece may have been read as a source. It was known to be damaged, and its
  // replacement must not be taken for it.
  auto& damaged = *result.mutable_damaged();
  const auto replaced = std::ranges::remove_if(damaged, [&](const proto::PiecePlace& place) {
    return std::ranges::any_of(targets,
                               [&](const auto& target) { return IsSamePlace(place, target); });
  });
  damaged.erase(replaced.begin(), replaced.end());
  RETURN_IF_ERROR(findings_.Note(flight.row, result));
  if (!result.failure().empty()) return Error{Code::kIo, result.failure()};

  // Further targets report on streams of their own, and a new CRC has yet to be journaled.
  ASSIGN_OR_RETURN(const auto holders, parts_.holders.Of(flight.row.id));
  return std::ranges::all_of(targets, [&](const proto::PiecePlace& target) {
    return std::ranges::any_of(holders, [&](const ReplicaHolder& holder) {
      return holder.node->hello.uuid() == target.uuid() &&
             std::cmp_equal(ReplicaIndexOf(holder.replica.id), target.index()) &&
             JudgeReplica(flight.row, holder.replica) == ReplicaVerdict::kGood;
    });
  });
}

void Repairer::NoteFailure(BlockId row_id, const Error& error) {
  const Instant now = parts_.clock.Now();
  if (now < next_warning_) {
    ++unlogged_failures_;
    return;
  }
  next_warning_ = now + kRepairWarningPeriod;
  LogWarning("a repair of blk_{} has failed, as have {} others since the last such line: {}",
             row_id, std::exchange(unlogged_failures_, 0), error.message());
}

}  // namespace weft::namenode
