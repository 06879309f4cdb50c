#include "balancer/cluster/rack_rule.h"

#include <algorithm>

namespace weft::balancer {

bool KeepsTolerance(bool striped, std::span<const Spot> others, const Spot& from, const Spot& to) {
  if (to.node == from.node || std::ranges::count(others, to.node, &Spot::node) > 0) return false;
  const auto left_behind = std::ranges::count(others, from.rack, &Spot::rack);
  const auto joined = std::ranges::count(others, to.rack, &Spot::rack);
  return striped ? joined <= left_behind : joined == 0 || left_behind > 0;
}

}  // namespace weft::balancer
