#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "datanode/store/block_locks.h"
#include "datanode/store/disk_parts.h"

namespace weft::datanode {

/// Gives one disk's space back, on a thread of its own: it removes loose files and idle slots, and
/// compacts packs. What fails is tried again, and what a crash interrupts is taken up at start.
class Reclaimer {
 public:
  Reclaimer(DiskParts& parts, BlockLocks& locks);
  ~Reclaimer() { stopping_ = true; }

 private:
  void Run();
  Result<void> SweepLooseFiles();
  Result<void> CompactPacks();
  Result<void> Compact(std::uint64_t pack, std::uint64_t live_bytes);
  /// Returns why a record that it had to leave cannot be read.
  Result<std::optional<Error>> Move(const std::vector<ReplicaIndex::PackMember>& members);

  DiskParts& parts_;
  BlockLocks& locks_;
  /// Packs with records that cannot be read, and their live bytes then. Each is left alone until
  /// that changes, as when repair replaces those replicas.
  std::map<std::uint64_t, std::uint64_t> unreadable_;
  std::atomic<bool> stopping_ = false;
  bool may_have_set_aside_ = true;
  std::string last_failure_;
  PeriodicTask task_;
};

}  // namespace weft::datanode
