#pragma once

#include <span>
#include <vector>

#include "namenode/blocks/holders.h"
#include "namenode/blocks/wanted_types.h"

namespace weft::namenode {

/// How a complete block's pieces differ from the types of disk that its policy asks for. What the
/// block lacks altogether, or has too much of, is for repair.
class Misfit {
 public:
  /// The holders must outlive it.
  Misfit(const BlockRow& row, std::span<const ReplicaHolder> holders, const StoragePolicy& policy,
         Instant now);

  /// Whether a piece belongs on another type.
  bool any() const { return !pieces().empty(); }
  /// Those of which the next to move may be any.
  std::vector<const ReplicaHolder*> pieces() const;
  /// Where it may go, in the policy's order.
  TypeList wanted() const;

  /// Counts the piece as moved.
  void Settle(const ReplicaHolder& piece, hadoop::StorageType type);

 private:
  const StoragePolicy& policy_;
  std::vector<const ReplicaHolder*> counted_;
  TypeCounts lacking_;
};

}  // namespace weft::namenode
