#pragma once

#include <memory>
#include <mutex>
#include <unordered_set>

#include "common/ids.h"

namespace weft::datanode {

/// The blocks that have readers, whose bytes must not be cut in place. Pools are not told apart,
/// which at worst costs a copy. Thread-safe.
class OpenReaders : public std::enable_shared_from_this<OpenReaders> {
 public:
  /// The block has a reader while the result lives.
  std::shared_ptr<void> Enter(BlockId id) {
    const std::scoped_lock lock(mutex_);
    ids_.insert(id);
    return {nullptr, [self = shared_from_this(), id](void* /*nothing*/) { self->Leave(id); }};
  }

  bool Has(BlockId id) const {
    const std::scoped_lock lock(mutex_);
    return ids_.contains(id);
  }

 private:
  void Leave(BlockId id) {
    const std::scoped_lock lock(mutex_);
    ids_.erase(ids_.find(id));
  }

  mutable std::mutex mutex_;  // Guards ids_.
  std::unordered_multiset<BlockId> ids_;
};

}  // namespace weft::datanode
