#pragma once

#include <absl/container/btree_map.h>

#include <array>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "namenode/blocks/replica.h"

namespace weft::namenode {

/// Of each kind: replicas, and internal blocks.
inline constexpr std::size_t kMaxNewestReplicas = 32'000;

/// A copy of all the replica rows above some id, for each kind of block. A block's rows are read
/// about ten times while it is written, and its id is then among the highest. Thread-safe.
class NewestReplicas {
 public:
  /// Whether CoverAbove has been called for ids of this kind.
  bool Begun(BlockId id) const;
  /// There are no rows of its kind above this block, and every later write will come to Apply.
  void CoverAbove(BlockId row_id);
  void Clear();

  /// Takes rows as they have just been stored.
  void Apply(std::span<const ReplicaChange> changes);
  /// All of a block's or a group's, in the table's order. Absent if it is not covered.
  std::optional<std::vector<Replica>> OfBlock(BlockId row_id) const;

 private:
  struct Kind {
    std::optional<BlockId> floor;
    absl::btree_map<std::pair<BlockId, DiskNumber>, Replica> rows;

    bool Covers(BlockId id) const { return floor && id > *floor; }
  };

  mutable std::mutex mutex_;  // Guards kinds_.
  std::array<Kind, 2> kinds_;
};

}  // namespace weft::namenode
