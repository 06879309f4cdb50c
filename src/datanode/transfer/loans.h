#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "common/ids.h"
#include "common/thread_pool.h"
#include "wire/shared_memory.h"

namespace weft::datanode {

/// Which replicas short-circuit readers have open, and the slots by which they learn that one has
/// changed or gone. Pools are not told apart, which at worst costs a reader a request. Thread-safe.
class Loans {
 public:
  /// Each takes a descriptor.
  static constexpr std::size_t kMaxSegments = 4096;
  /// Of the small replicas that are lent as copies in memory.
  static constexpr std::size_t kMaxCopiedBytes = 256 * kMiB;

  using SegmentId = std::pair<std::int64_t, std::int64_t>;

  struct Slot {
    SegmentId segment;
    int index = 0;

    auto operator<=>(const Slot&) const = default;
  };

  struct NewSegment {
    SegmentId id;
    Fd memory;
  };

  /// The segment and its loans end when the client closes `connection`.
  Result<NewSegment> OpenSegment(Fd connection);

  /// From now on Revoke invalidates the slot.
  Result<void> Register(const Slot& slot, BlockId block);
  /// Counts a copy until the slot, which is registered, is released. Fails past the limit.
  Result<void> ChargeCopy(const Slot& slot, std::size_t bytes);
  Result<void> Release(const Slot& slot);

  /// Quick, for the store's listeners.
  void Revoke(BlockId block);
  void RevokeAll();

 private:
  struct Segment {
    wire::SlotSegment slots;
    Fd connection;
  };

  struct Loan {
    BlockId block;
    std::size_t copied_bytes = 0;
  };

  void DropAbandonedSegments();
  bool End(const Slot& slot);

  std::mutex mutex_;  // Guards all below.
  std::map<SegmentId, Segment> segments_;
  std::map<Slot, Loan> loans_;
  std::multimap<BlockId, Slot> by_block_;
  std::size_t copied_bytes_ = 0;
  std::optional<PeriodicTask> watcher_;  // From the first segment on.
};

}  // namespace weft::datanode
