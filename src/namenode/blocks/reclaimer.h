#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "namenode/blocks/holders.h"
#include "namenode/blocks/safe_mode.h"

namespace weft::namenode {

/// Past this many blocks to look at, every disk is swept instead.
inline constexpr std::size_t kMaxSuspectBlocks = 200'000;
/// A deletion that is unanswered for this long is judged and sent again.
inline constexpr std::chrono::minutes kDeletionPatience{5};

/// The only place that has replicas deleted. Callers say where to look; the verdict comes from the
/// committed namespace, just before the command is sent. A replica goes if its id and stamp were
/// issued, and either
///  - the namespace no longer has its block, or
///  - its stamp is stale, and disks that have reported afresh hold enough of the complete block.
class Reclaimer {
 public:
  Reclaimer(const BlockCatalog& catalog, const ReplicaTable& table, const Roster& roster,
            const Holders& holders, const SafeMode& safe_mode, const Clock& clock)
      : catalog_(catalog),
        table_(table),
        roster_(roster),
        holders_(holders),
        safe_mode_(safe_mode),
        clock_(clock) {}

  // Thread-safe.
  void Suspect(std::span<const BlockId> row_ids);
  void SweepDisk(DiskNumber disk);
  void SweepAllDisks();

  // For one thread at a time.

  /// Does a slice of work, or none in safe mode; true if there was any.
  bool Step();
  /// Has deletions that failed or went unanswered tried again. Call it now and then.
  void RetryFailures();

 private:
  struct Sweep {
    std::optional<BlockId> after;
    bool again = false;
  };

  std::vector<BlockId> TakeSuspects();
  void StartRequestedSweeps();
  /// The blocks in the next slice of a disk whose node can take more commands.
  std::optional<std::vector<BlockId>> AdvanceSweep();
  Result<void> Examine(BlockId row_id);
  bool IsSafelyHeld(const BlockRow& row, std::span<const ReplicaHolder> holders) const;
  void Delete(const ReplicaHolder& holder);
  void NoteFailure(const Error& error);

  const BlockCatalog& catalog_;
  const ReplicaTable& table_;
  const Roster& roster_;
  const Holders& holders_;
  const SafeMode& safe_mode_;
  const Clock& clock_;

  // Belong to the thread that steps.
  std::map<DiskNumber, Sweep> sweeps_;
  std::set<std::shared_ptr<Registration>> with_commands_;
  bool failed_ = false;

  std::mutex mutex_;  // Guards all below.
  std::set<BlockId> suspects_;
  std::set<DiskNumber> disks_to_sweep_;
  bool sweep_all_ = false;
};

}  // namespace weft::namenode
