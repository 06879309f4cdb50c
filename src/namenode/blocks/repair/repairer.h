#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "namenode/blocks/repair/assignments.h"
#include "namenode/blocks/repair/planner.h"
#include "namenode/blocks/repair/progress.h"
#include "namenode/blocks/repair/setbacks.h"

namespace weft::namenode {

/// Past this many blocks that wait for repair, a census finds the least urgent again.
inline constexpr std::size_t kMaxQueuedRepairs = 500'000;
/// The most tasks under way in all, since each takes a few KiB.
inline constexpr std::size_t kMaxRepairTasks = 20'000;
/// A task that takes longer is cancelled, and gets this much more the next time.
inline constexpr std::chrono::minutes kTaskPatience{15};

/// Gives DataNodes the tasks that make blocks whole, one for a block at a time, and takes their
/// results. Callers say where to look; what to do is judged just before a task is sent. It deletes
/// nothing. For one thread at a time, but for LookAt and progress.
class Repairer {
 public:
  /// `wake` asks for a Step.
  Repairer(BlockParts& parts, ClusterWatch& watch, Findings& findings, std::function<void()> wake)
      : parts_(parts), watch_(watch), findings_(findings), wake_(std::move(wake)) {}

  void Offer(BlockId row_id, Urgency urgency);
  /// Before all others.
  void LookAt(BlockId row_id);
  /// The cluster has changed, so what failed may now succeed.
  void Reconsider() { setbacks_.ResumeAll(queue_); }

  bool IsWorkingOn(BlockId row_id) const { return by_block_.contains(row_id); }
  /// Whether a task under way reads from the node or writes to it.
  bool IsUsing(const RosterNode& node) const { return !loads_.IsIdle(node); }
  /// Cancels a task for a block that has since been deleted, reopened or cut.
  void CancelUnlessFor(BlockId row_id, const std::optional<BlockRow>& row);

  /// Not in safe mode, nor after start-up until the first reports are in.
  bool MayWork();
  /// Does a slice of work; true if there may be more.
  bool Step();
  /// Drops all work. The reports that follow a promotion bring it back.
  void Forget();
  /// As of the last Step.
  RepairProgress progress() const;

 private:
  struct Repair {
    Urgency urgency = Urgency::kNoSpare;
    bool salvages = false;
    RepairPlan plan;
  };
  using Flight = Assignments<Repair>::Assignment;
  using Senders = std::set<std::shared_ptr<Registration>>;

  void ShowProgress();
  void TakeNamed();
  bool DispatchSlice();
  Result<void> Dispatch(BlockId row_id, const TargetPool& targets, Senders& senders);
  void Launch(Flight flight);

  void Land(const Flight& flight, Result<proto::TaskResult> outcome);
  Result<void> TakeVerdict(const Flight& flight, const proto::TaskResult& result) const;
  /// Whether all that it was to make shows as good.
  Result<bool> TakeRestore(const Flight& flight, proto::TaskResult& result);
  void NoteFailure(BlockId row_id, const Error& error);

  BlockParts& parts_;
  ClusterWatch& watch_;
  Findings& findings_;
  const std::function<void()> wake_;

  RepairQueue queue_{kMaxQueuedRepairs};
  Setbacks setbacks_;
  Loads loads_;
  Assignments<Repair> flights_{parts_, wake_};
  std::unordered_map<BlockId, const Flight*> by_block_;
  bool awaits_reports_ = true;
  Instant next_warning_;
  std::uint64_t unlogged_failures_ = 0;
  RepairProgress progress_;

  mutable std::mutex mutex_;  // Guards the two below.
  std::vector<BlockId> named_;
  RepairProgress shown_;
};

}  // namespace weft::namenode
