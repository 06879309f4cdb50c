#pragma once

#include <condition_variable>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

#include "common/clock.h"
#include "common/result.h"

namespace weft::datanode {

/// Bounds the memory that all transfers' buffers take together. Thread-safe.
class BufferBudget {
 public:
  struct GiveBack {
    std::size_t bytes;
    void operator()(BufferBudget* budget) const { budget->Release(bytes); }
  };
  /// The right to allocate so many bytes, until it is reset.
  using Share = std::unique_ptr<BufferBudget, GiveBack>;

  BufferBudget(std::size_t capacity, Duration patience)
      : capacity_(capacity), patience_(patience) {}

  /// Waits its turn for room, and fails with kRetryLater if there is none in time.
  ///
  /// The holder may wait for a chain of `nodes_downstream` others, which may wait for room in turn.
  /// The longer the chain, the more room it must leave, so pipelines that cross do not deadlock.
  Result<Share> Take(std::size_t bytes, int nodes_downstream);

  /// While this is so, a share may be kept for later use. Idle holders thus leave half.
  bool plentiful() const;

 private:
  struct Waiter {
    std::size_t bytes = 0;
    std::size_t ceiling = 0;
    bool granted = false;
    std::condition_variable bell{};
  };

  void Release(std::size_t bytes);
  bool TryGrant(Waiter& waiter);

  const std::size_t capacity_;
  const Duration patience_;

  mutable std::mutex mutex_;  // Guards all below.
  std::size_t taken_ = 0;
  std::list<Waiter*> waiters_;  // Oldest first.
};

}  // namespace weft::datanode
