#pragma once

#include <span>
#include <string_view>

namespace weft::balancer {

/// Where a replica or an internal block lies.
struct Spot {
  std::string_view node;
  std::string_view rack;
};

/// Whether a block survives every loss of nodes or of racks as well with one of its pieces at `to`
/// as at `from`. `others` are the rest of its pieces. Replicas stay in as many racks; a group is
/// spread at least as evenly.
bool KeepsTolerance(bool striped, std::span<const Spot> others, const Spot& from, const Spot& to);

}  // namespace weft::balancer
