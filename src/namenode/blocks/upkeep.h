#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "namenode/blocks/census.h"
#include "namenode/blocks/parts.h"

namespace weft::namenode {

/// A namespace with fewer blocks is counted whenever statistics are asked for.
inline constexpr std::size_t kMaxBlocksCountedOnRequest = 5000;

/// The block manager's background work, in slices: reclaiming, counting blocks, ending start-up,
/// and removing the rows of retired disks. Thread-safe.
class Upkeep {
 public:
  explicit Upkeep(BlockParts& parts);
  ~Upkeep();

  /// Has DataNodes register afresh, in start-up safe mode. Nothing is done before the first call.
  void BeginStartup(const ClusterIdentity& identity);

  /// There is work that should not wait for the next tick.
  void Wake() { worker_.Wake(); }
  /// DataNodes have come, gone or reported, which may end start-up.
  void NoteReports();

  /// Does a slice of work; true if there may be more.
  bool Step();
  void CatchUp();
  /// Returns once the slice under way, if any, has ended.
  void AwaitSlice();

  Result<CensusCounts> Counts();

 private:
  // These need stepping_.
  Result<bool> StepCensus();
  Result<bool> StepRetirement();
  void ObserveStartup();
  bool Logged(const Result<bool>& step);

  BlockParts& parts_;
  std::atomic<bool> reports_changed_ = false;
  std::atomic<bool> stopping_ = false;

  std::mutex counts_mutex_;  // Guards counts_. Taken after stepping_.
  std::optional<CensusCounts> counts_;

  std::mutex stepping_;  // Guards all below but the worker.
  bool begun_ = false;
  std::vector<std::string> nodes_before_start_;
  std::optional<Census> census_;
  Instant census_began_;
  Instant next_census_;
  Instant next_expiry_;
  std::vector<DiskNumber> retired_;
  std::optional<BlockId> retired_through_;  // Of retired_.front().
  std::string last_failure_;

  PeriodicTask worker_;
};

}  // namespace weft::namenode
