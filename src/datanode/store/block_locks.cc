#include "datanode/store/block_locks.h"

#include <utility>

namespace weft::datanode {

BlockLocks::Held::Held(BlockLocks& locks, std::set<BlockKey> blocks,
                       std::shared_ptr<DiskHealth> disk)
    : locks_(locks), blocks_(std::move(blocks)), disk_(std::move(disk)) {
  std::unique_lock lock(locks_.mutex_);
  for (const BlockKey& block : blocks_) {
    while (locks_.LiveHolder(block) != nullptr) locks_.released_.wait_for(lock, DiskHealth::kTick);
    if (Held* const hung = std::exchange(locks_.held_[block], this)) hung->broken_ = true;
  }
}

BlockLocks::Held::~Held() {
  const std::scoped_lock lock(locks_.mutex_);
  for (const BlockKey& block : blocks_) {
    const auto entry = locks_.held_.find(block);
    if (entry != locks_.held_.end() && entry->second == this) locks_.held_.erase(entry);
  }
  locks_.released_.notify_all();
}

Result<void> BlockLocks::Held::Use(std::shared_ptr<DiskHealth> disk) {
  const std::scoped_lock lock(locks_.mutex_);
  if (broken_) return disk_->RequireService();
  disk_ = std::move(disk);
  return disk_->RequireService();
}

Result<void> BlockLocks::AwaitUnlessStalling(const BlockKey& block) {
  std::unique_lock lock(mutex_);
  while (const Held* const holder = LiveHolder(block)) {
    if (holder->disk_ && holder->disk_->stalling()) return holder->disk_->Stalled();
    released_.wait_for(lock, DiskHealth::kTick);
  }
  return {};
}

const BlockLocks::Held* BlockLocks::LiveHolder(const BlockKey& block) const {
  const auto entry = held_.find(block);
  if (entry == held_.end()) return nullptr;
  const Held* const holder = entry->second;
  return !holder->disk_ || holder->disk_->in_service() ? holder : nullptr;
}

}  // namespace weft::datanode
