#pragma once

#include <absl/container/btree_set.h>

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "namenode/blocks/block_policies.h"
#include "namenode/blocks/repair/assessor.h"
#include "namenode/blocks/safe_mode.h"

namespace weft::namenode {

/// Past this many blocks to look at, or to hold for busy DataNodes, a census finds them again.
inline constexpr std::size_t kMaxSuspectBlocks = 2'000'000;
/// A deletion that is unanswered for this long is judged and sent again.
inline constexpr std::chrono::minutes kDeletionPatience{5};

class MoveRegister;
class Repairer;

/// The only place that has replicas deleted. Callers say where to look; the verdict comes from the
/// committed namespace, moments before the command is sent. A replica goes if its id and stamp were
/// issued, and either the namespace no longer has its block, or the block is complete and it is
/// surplus (repair/surplus.h). Blocks that turn out to lack something are passed on to repair.
class Reclaimer {
 public:
  Reclaimer(const BlockCatalog& catalog, const BlockPolicies& policies, const Roster& roster,
            const Holders& holders, const Assessor& assessor, const SafeMode& safe_mode,
            const Clock& clock)
      : catalog_(catalog),
        policies_(policies),
        roster_(roster),
        holders_(holders),
        assessor_(assessor),
        safe_mode_(safe_mode),
        clock_(clock) {}

  // Thread-safe.
  void Suspect(std::span<const BlockId> row_ids);
  void SuspectBlocksOf(std::span<const Replica> replicas);
  /// Any block may be affected.
  void SuspectAll();

  // For one thread at a time.

  /// Whether a census should now look for suspects. True once for any number of causes.
  bool TakeCensusRequest();
  /// Drops all work. The reports that follow a promotion bring it back.
  void Forget();
  /// Does a slice of work, or none in safe mode; true if there may be more.
  bool Step(Repairer& repairer, MoveRegister& moves);
  /// Has deletions that failed or went unanswered tried again. Call it now and then.
  void RetryFailures();

 private:
  /// The blocks that wait for a DataNode to answer earlier deletions.
  struct Backlog {
    absl::btree_set<BlockId> blocks;
    bool overflowed = false;
  };

  /// True if there may be more.
  bool ExamineSlice(Repairer& repairer, MoveRegister& moves);
  void CancelCommands();
  std::vector<BlockId> TakeSuspects();
  /// Adds a slice of the backlog of a node that can take more commands; false if none can.
  bool TakeBacklog(std::vector<BlockId>& blocks);
  Result<void> Examine(BlockId row_id, Repairer& repairer, MoveRegister& moves);
  Result<void> Trim(const BlockRow& row, std::span<const ReplicaHolder> holders,
                    const IssuedIds& issued, bool being_repaired, const ReplicaHolder* outgoing);
  void Delete(const ReplicaHolder& holder, bool garbage);
  Result<void> Retry(Registration& registration, const Replica& overdue);
  void NoteFailure(const Error& error);

  const BlockCatalog& catalog_;
  const BlockPolicies& policies_;
  const Roster& roster_;
  const Holders& holders_;
  const Assessor& assessor_;
  const SafeMode& safe_mode_;
  const Clock& clock_;

  // Belong to the thread that steps.
  std::map<std::string, Backlog> backlogs_;  // By uuid.
  std::size_t backlog_blocks_ = 0;
  std::set<std::shared_ptr<Registration>> with_commands_;
  int slices_to_gather_ = 1;  // Before commands are sent.
  std::size_t nodes_per_step_ = 1;
  bool more_suspects_ = false;
  bool failed_ = false;

  std::mutex mutex_;  // Guards all below.
  absl::btree_set<BlockId> suspects_;
  bool wants_census_ = false;
};

}  // namespace weft::namenode
