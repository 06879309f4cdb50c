#include "namenode/blocks/repair/target_pool.h"

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <algorithm>

#include "common/bytes.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kSampledTargets = 64;
// So that the widest group finds racks that it is not in yet.
constexpr std::size_t kSampledRacks = 2 * std::size_t{ec::kMaxWidth};

}  // namespace

TargetPool::TargetPool(const BlockParts& parts)
    : all_{.nodes = parts.roster.All(), .now = parts.clock.Now(), .held = parts.held_room} {
  // Until its rows are up to date, a node may hold a piece of any block.
  std::erase_if(all_.nodes, [&](const NodeRef& node) {
    return !node->TakesWrites(all_.now) || node->registration->rows_lag() ||
           !std::ranges::all_of(node->disks, &RosterDisk::caught_up);
  });
  for (const NodeRef& node : all_.nodes) types_ |= node->types;
  if (all_.nodes.size() <= kSampledTargets) return;
  absl::flat_hash_map<std::string_view, std::size_t> numbers;
  for (std::size_t position = 0; position < all_.nodes.size(); ++position) {
    const auto [rack, added] = numbers.try_emplace(all_.nodes[position]->rack, racks_.size());
    if (added) racks_.emplace_back();
    racks_[rack->second].push_back(position);
  }
}

PlacementContext TargetPool::SampleFor(BlockId row_id) const {
  if (racks_.empty()) return all_;
  PlacementContext sample{.now = all_.now, .held = all_.held};
  const std::size_t racks = std::min(racks_.size(), kSampledRacks);
  const std::size_t share = CeilDiv(kSampledTargets, racks);
  const std::size_t first_rack = absl::HashOf(row_id.value()) % racks_.size();
  for (std::size_t number = 0; number < racks; ++number) {
    const std::vector<std::size_t>& rack = racks_[(first_rack + number) % racks_.size()];
    const std::size_t first = absl::HashOf(row_id.value(), number) % rack.size();
    for (std::size_t taken = 0; taken < std::min(share, rack.size()); ++taken) {
      sample.nodes.push_back(all_.nodes[rack[(first + taken) % rack.size()]]);
    }
  }
  return sample;
}

NodeRef TargetPool::Find(const std::string& uuid) const {
  const auto found = std::ranges::lower_bound(
      all_.nodes, uuid, {},
      [](const NodeRef& node) -> const std::string& { return node->hello.uuid(); });
  return found != all_.nodes.end() && (*found)->hello.uuid() == uuid ? *found : nullptr;
}

}  // namespace weft::namenode
