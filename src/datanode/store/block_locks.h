#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "datanode/store/records.h"

namespace weft::datanode {

/// Keeps apart the operations that open, move or change the state of one block, on any disk.
/// Appends do not need it, and holding it delays no other block.
class BlockLocks {
 public:
  class Held {
   public:
    /// Takes the blocks in order, so that two holders cannot wait for each other.
    Held(BlockLocks& locks, std::set<BlockKey> blocks) : locks_(locks), blocks_(std::move(blocks)) {
      std::unique_lock lock(locks_.mutex_);
      for (const BlockKey& block : blocks_) {
        locks_.released_.wait(lock, [&] { return locks_.held_.insert(block).second; });
      }
    }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() {
      const std::scoped_lock lock(locks_.mutex_);
      for (const BlockKey& block : blocks_) locks_.held_.erase(block);
      locks_.released_.notify_all();
    }

   private:
    BlockLocks& locks_;
    const std::set<BlockKey> blocks_;
  };

  [[nodiscard]] Held Lock(const BlockKey& block) { return {*this, {block}}; }
  [[nodiscard]] Held LockAll(std::set<BlockKey> blocks) { return {*this, std::move(blocks)}; }

 private:
  std::mutex mutex_;  // Guards held_.
  std::condition_variable released_;
  std::set<BlockKey> held_;
};

}  // namespace weft::datanode
