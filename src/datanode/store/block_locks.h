#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "datanode/store/health.h"
#include "datanode/store/records.h"

namespace weft::datanode {

/// Keeps apart the operations that open, move or change the state of one block, on any disk.
/// Appends do not need it, and holding it delays no other block.
class BlockLocks {
 public:
  class Held {
   public:
    /// Takes the blocks in order, so that two holders cannot wait for each other.
    Held(BlockLocks& locks, std::set<BlockKey> blocks, std::shared_ptr<DiskHealth> disk);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

    /// Names the disk that the holder is about to use. If that leaves service, others may take the
    /// locks, since the holder may never return; this fails if they have.
    Result<void> Use(std::shared_ptr<DiskHealth> disk);

   private:
    friend class BlockLocks;

    BlockLocks& locks_;
    const std::set<BlockKey> blocks_;
    // Guarded by the mutex of locks_.
    std::shared_ptr<DiskHealth> disk_;
    bool broken_ = false;
  };

  [[nodiscard]] Held Lock(const BlockKey& block, std::shared_ptr<DiskHealth> disk = nullptr) {
    return {*this, {block}, std::move(disk)};
  }
  [[nodiscard]] Held LockAll(std::set<BlockKey> blocks, std::shared_ptr<DiskHealth> disk) {
    return {*this, std::move(blocks), std::move(disk)};
  }

  /// Waits until the block's lock could be taken, or fails once its holder's disk stalls.
  Result<void> AwaitUnlessStalling(const BlockKey& block);

 private:
  /// Null if the lock is free or may be broken.
  const Held* LiveHolder(const BlockKey& block) const;

  std::mutex mutex_;  // Guards held_.
  std::condition_variable released_;
  std::map<BlockKey, Held*> held_;
};

}  // namespace weft::datanode
