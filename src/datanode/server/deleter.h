#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "datanode/store/replica_store.h"

namespace weft::datanode {

/// Carries out the NameNodes' deletions in the background, each disk's in order on a thread of its
/// own. Those still waiting when it is destroyed are dropped. Thread-safe.
class Deleter {
 public:
  /// For each disk.
  static constexpr std::size_t kMaxWaitingReplicas = 128 * kKiB;

  explicit Deleter(ReplicaStore& store);
  ~Deleter() { stopping_ = true; }

  /// The replicas are of one pool. They stay if the pool has reached a higher epoch when their turn
  /// comes. Fails, with nothing queued, for an unknown disk or one with too many waiting.
  Result<void> Submit(const std::string& disk_id, Epoch epoch, std::vector<ReplicaName> names);

  /// Both only rise. A deletion is over once Finished has reached what Submitted was after it.
  std::uint64_t Submitted(const std::string& disk_id) const;
  std::uint64_t Finished(const std::string& disk_id) const;

 private:
  struct Queue {
    std::atomic<std::uint64_t> finished = 0;
    mutable std::mutex submitting;  // Guards submitted, and keeps it in the order of the tasks.
    std::uint64_t submitted = 0;
    ThreadPool thread{"delete", 1, kMaxWaitingReplicas};
  };

  Result<void> Delete(const std::string& disk_id, Epoch epoch,
                      const std::vector<ReplicaName>& names);

  ReplicaStore& store_;
  std::atomic<bool> stopping_ = false;
  std::map<std::string, Queue> queues_;  // Its keys are fixed.
};

}  // namespace weft::datanode
