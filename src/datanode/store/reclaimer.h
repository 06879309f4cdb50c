#pragma once

#include <atomic>
#include <functional>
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
  /// A replica being written may be filling its loose files, so those are left until later.
  using IsBeingWritten = std::function<bool(const BlockKey&)>;

  Reclaimer(DiskParts& parts, BlockLocks& locks, IsBeingWritten is_being_written);
  ~Reclaimer() { stopping_ = true; }

 private:
  void Run();
  Result<void> SweepLooseFiles();
  Result<void> CompactPacks();
  Result<void> Compact(std::uint64_t pack, std::uint64_t live_bytes);
  Result<void> Move(const std::vector<ReplicaIndex::PackMember>& members);

  DiskParts& parts_;
  BlockLocks& locks_;
  const IsBeingWritten is_being_written_;
  std::atomic<bool> stopping_ = false;
  std::string last_failure_;
  PeriodicTask task_;
};

}  // namespace weft::datanode
