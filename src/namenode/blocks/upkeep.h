#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "namenode/blocks/balance/balancer.h"
#include "namenode/blocks/census.h"
#include "namenode/blocks/parts.h"
#include "namenode/blocks/repair/cluster_watch.h"
#include "namenode/blocks/repair/parity_scan.h"
#include "namenode/blocks/repair/repairer.h"
#include "namenode/blocks/repair/sweep.h"
#include "namenode/blocks/startup.h"
#include "namenode/blocks/tiering/mover.h"

namespace weft::namenode {

/// A namespace with fewer blocks is counted whenever statistics are asked for.
inline constexpr std::size_t kMaxBlocksCountedOnRequest = 5000;

/// The block manager's background work, in slices: admitting full reports, repairing, reclaiming,
/// balancing, moving to other types of disk, counting blocks, ending start-up, and removing the
/// rows of retired disks. It takes a fixed share of one core, so that calls keep their latency.
/// Thread-safe.
class Upkeep {
 public:
  explicit Upkeep(BlockParts& parts);
  ~Upkeep();

  /// Takes a role, between two slices: a follower's epoch is zero. The first call begins start-up,
  /// and nothing is done before it.
  void Assume(const ClusterIdentity& identity);
  /// Forgets what it has learnt from the catalog.
  void ForgetCatalog();

  /// See BlockManager::RecordCrcsWith.
  void RecordCrcsWith(CrcRecorder recorder);
  /// A replica of this block is said to be corrupt, which should not wait behind other suspects.
  void NoteDamage(BlockId row_id) { repairer_.LookAt(row_id); }

  /// There is work that should not wait for the next tick.
  void Wake() { worker_.Wake(); }
  /// DataNodes have come, gone or reported, which may end start-up.
  void NoteReports();
  /// Has the node asked for its next slice in its turn. `cost` is how long the last one took.
  void QueueNextSlice(const std::shared_ptr<Registration>& registration, Duration cost);

  /// Does all that is due, without resting.
  void CatchUp();
  /// Returns once the slice under way, if any, has ended.
  void AwaitSlice();

  Balancing& balancing() { return balancer_; }
  Tiering& tiering() { return mover_; }

  Result<CensusCounts> Counts();
  /// Those of the last census, without counting. A small namespace then has another soon.
  CensusCounts LatestCounts();
  RepairProgress repair_progress() const { return repairer_.progress(); }

 private:
  struct Turn {
    std::shared_ptr<Registration> registration;
    Duration cost{};
  };

  void WorkAndRest();
  /// The expected cost of the slice that it asked for, if a node was waiting.
  std::optional<Duration> AdmitSlice();
  /// Does a slice of the other work; true if there may be more.
  bool Step();
  Census NewCensus(Census::Visitor visitor = {}) const;

  // These need stepping_.
  void ResetCensus();
  void FollowChange();
  bool StepAsActive();
  void BeginCensus(bool requested);
  Result<bool> StepCensus();
  Result<bool> StepRetirement();
  Result<void> RebuildIfDamaged();
  template <typename T>
  T Logged(const Result<T>& step);

  BlockParts& parts_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> watched_ = false;  // Monitoring has read a small namespace's last census.

  std::mutex mutex_;  // Guards counts_ and turns_. Taken after stepping_.
  std::optional<CensusCounts> counts_;
  std::deque<Turn> turns_;

  std::mutex stepping_;  // Guards all below but the worker.
  bool begun_ = false;
  Startup startup_{parts_};
  CrcRecorder record_crcs_;
  Findings findings_{parts_};
  ClusterWatch watch_{parts_};
  Sweep sweep_{parts_};
  Repairer repairer_{parts_, watch_, findings_, [this] { Wake(); }};
  ParityScan scan_{parts_, findings_, [this] { Wake(); }};
  MoveRegister moves_;
  Balancer balancer_{parts_, repairer_, findings_, moves_, [this] { Wake(); }};
  Mover mover_{parts_, repairer_, findings_, moves_, [this] { Wake(); }};
  std::optional<Census> census_;
  Instant census_began_;
  Instant next_census_;
  Instant next_survey_;
  Instant next_expiry_;
  std::vector<DiskNumber> retired_;
  std::optional<BlockId> retired_through_;  // Of retired_.front().
  std::string last_failure_;

  PeriodicTask worker_;
};

}  // namespace weft::namenode
