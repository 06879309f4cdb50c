#include "namenode/blocks/held_room.h"

#include <algorithm>

namespace weft::namenode {
namespace {

constexpr std::chrono::minutes kRoomHeldFor{10};
// Blocks past this are written without a promise.
constexpr std::size_t kMaxRoomPromises = 200'000;

}  // namespace

void HeldRoom::Hold(const BlockRow& row, std::uint64_t block_bytes) {
  Release(row.id);
  const std::lock_guard lock(mutex_);
  if (promises_.size() >= kMaxRoomPromises) return;
  const Promise promise{
      .targets = row.targets, .bytes = block_bytes, .expires = clock_.Now() + kRoomHeldFor};
  if (!promises_.emplace(row.id, promise).second) return;
  for (const BlockTarget& target : row.targets) bytes_by_disk_[target.disk_id] += block_bytes;
}

void HeldRoom::Release(BlockId row_id) {
  const std::lock_guard lock(mutex_);
  const auto released = promises_.extract(row_id);
  if (!released) return;
  const Promise& promise = released.mapped();
  for (const BlockTarget& target : promise.targets) GiveBack(target, promise.bytes);
}

void HeldRoom::ReleaseOnNode(BlockId row_id, const std::string& node_uuid) {
  const std::lock_guard lock(mutex_);
  const auto found = promises_.find(row_id);
  if (found == promises_.end()) return;
  Promise& promise = found->second;
  const auto target = std::ranges::find(promise.targets, node_uuid, &BlockTarget::node_uuid);
  if (target == promise.targets.end()) return;
  GiveBack(*target, promise.bytes);
  promise.targets.erase(target);
}

void HeldRoom::Expire() {
  const Instant now = clock_.Now();
  const std::lock_guard lock(mutex_);
  std::erase_if(promises_, [&](const auto& entry) {
    const Promise& promise = entry.second;
    if (now < promise.expires) return false;
    for (const BlockTarget& target : promise.targets) GiveBack(target, promise.bytes);
    return true;
  });
}

std::uint64_t HeldRoom::On(const std::string& disk_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = bytes_by_disk_.find(disk_id);
  return found == bytes_by_disk_.end() ? 0 : found->second;
}

void HeldRoom::GiveBack(const BlockTarget& target, std::uint64_t bytes) {
  std::uint64_t& held = bytes_by_disk_[target.disk_id];
  held -= bytes;
  if (held == 0) bytes_by_disk_.erase(target.disk_id);
}

}  // namespace weft::namenode
