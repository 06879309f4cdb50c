#pragma once

#include <absl/container/inlined_vector.h>

#include <string_view>
#include <utility>

#include "ec/geometry.h"
#include "namenode/blocks/roster_node.h"

namespace weft::namenode {

/// How some pieces of one block lie over nodes and racks. The nodes must outlive it.
class Spread {
 public:
  void Add(const RosterNode& node);

  int pieces() const { return pieces_; }
  int nodes() const { return static_cast<int>(by_node_.size()); }
  int racks() const { return static_cast<int>(by_rack_.size()); }
  int OnNode(std::string_view uuid) const;
  int InRack(std::string_view rack) const;

  /// Whether to move a piece there from the fullest rack. Replicas belong in two racks, and
  /// internal blocks evenly in all.
  bool GainsByMoveTo(std::string_view rack, const BlockLayout& layout) const;

 private:
  using Counts = absl::InlinedVector<std::pair<std::string_view, int>, ec::kMaxWidth>;

  static int CountOf(const Counts& counts, std::string_view name);
  static int Raise(Counts& counts, std::string_view name);

  Counts by_node_;
  Counts by_rack_;
  int pieces_ = 0;
  int in_fullest_rack_ = 0;
};

}  // namespace weft::namenode
