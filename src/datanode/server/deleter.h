#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "datanode/store/disk_threads.h"
#include "datanode/store/replica_store.h"

namespace weft::datanode {

/// Carries out the NameNodes' deletions in the background, each disk's in order on a thread of its
/// own. Those still waiting when it is destroyed are dropped. Thread-safe.
class Deleter {
 public:
  /// For each disk.
  static constexpr std::size_t kMaxWaitingReplicas = 128 * kKiB;

  explicit Deleter(ReplicaStore& store) : store_(store) {}
  ~Deleter() { stopping_ = true; }

  /// The replicas are of one pool. They stay if the pool has reached a higher epoch when their turn
  /// comes. Fails, with nothing queued, for an unknown disk or one with too many waiting.
  Result<void> Submit(const std::string& disk_id, Epoch epoch, std::vector<ReplicaName> names);

  /// Whether a deletion of the block, on any disk, is waiting or under way.
  bool Threatens(const std::string& pool, BlockId id) const;

  /// Both only rise. A deletion is over once Finished has reached what Submitted was after it.
  std::uint64_t Submitted(const std::string& disk_id) const { return CountsOf(disk_id).submitted; }
  std::uint64_t Finished(const std::string& disk_id) const { return CountsOf(disk_id).finished; }

 private:
  struct Counts {
    std::uint64_t submitted = 0;
    std::uint64_t finished = 0;
  };

  Counts CountsOf(const std::string& disk_id) const;
  Result<void> Delete(const std::string& disk_id, Epoch epoch,
                      const std::vector<ReplicaName>& names);

  ReplicaStore& store_;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;  // Guards the next two, and keeps counts in the order of the jobs.
  std::list<std::vector<ReplicaName>> unfinished_;
  std::map<std::string, Counts> counts_;
  DiskThreads threads_{"delete", kMaxWaitingReplicas};
};

}  // namespace weft::datanode
