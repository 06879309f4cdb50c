#include "namenode/blocks/repair/cluster_watch.h"

#include <absl/hash/hash.h>

#include <algorithm>

#include "namenode/blocks/placement.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::microseconds kWatchRestPerNode{200};

std::size_t FingerprintOf(const RosterNode& node, Instant now) {
  const bool live = node.LiveAt(now);
  std::size_t print = absl::HashOf(node.hello.uuid(), node.rack, node.admin_state, live,
                                   node.StaleAt(now), !live && now >= node.given_up_at);
  for (const RosterDisk& disk : node.disks) print = absl::HashOf(print, disk.number.value());
  return print;
}

}  // namespace

bool ClusterWatch::SeesChange() {
  const Instant now = parts_.clock.Now();
  if (now < next_look_) return false;
  const std::vector<NodeRef> nodes = parts_.roster.All();
  next_look_ = now + (kWatchRestPerNode * std::ssize(nodes));
  std::vector<std::size_t> prints;
  prints.reserve(nodes.size());
  ailing_.clear();
  for (const NodeRef& node : nodes) {
    prints.push_back(FingerprintOf(*node, now));
    if (!node->TakesWrites(now) && !std::ranges::binary_search(fingerprints_, prints.back())) {
      ailing_.push_back(node);
    }
    if (node->registration && node->live_until && !Responds(*node, now)) {
      node->registration->CancelTasks(
          Fail(Code::kTimeout, "DataNode {} has fallen silent", node->hello.uuid()));
    }
  }
  std::ranges::sort(prints);
  const bool changed = prints != fingerprints_;
  fingerprints_ = std::move(prints);
  if (changed) parts_.assessor.Refresh();
  return HasRoomAppeared() || changed;
}

void ClusterWatch::AwaitRoom(const RosterNode& node, std::uint64_t bytes) {
  std::uint64_t& awaited = awaited_room_.try_emplace(node.hello.uuid(), bytes).first->second;
  awaited = std::min(awaited, bytes);
}

bool ClusterWatch::HasRoomAppeared() {
  return std::erase_if(awaited_room_, [&](const auto& entry) {
           const NodeRef node = parts_.roster.Find(entry.first);
           return !node || DiskWithRoom(*node, entry.second, parts_.held_room) != nullptr;
         }) > 0;
}

}  // namespace weft::namenode
