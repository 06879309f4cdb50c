#include "namenode/blocks/repair/cluster_watch.h"

#include <absl/hash/hash.h>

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
  std::size_t print = 0;
  for (const NodeRef& node : nodes) {
    print = absl::HashOf(print, FingerprintOf(*node, now));
    if (node->registration && node->live_until && !Responds(*node, now)) {
      node->registration->CancelTasks(
          Fail(Code::kTimeout, "DataNode {} has fallen silent", node->hello.uuid()));
    }
  }
  const bool changed = std::exchange(fingerprint_, print) != print;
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
