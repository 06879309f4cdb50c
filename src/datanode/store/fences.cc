#include "datanode/store/fences.h"

namespace weft::datanode {

Result<void> Fences::Raise(const ReplicaName& name, GenerationStamp recovery) {
  const BlockKey block = KeyOfBlock(name);
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(AdmitLocked(block, recovery));
  const Instant now = clock_.Now();
  fences_[block] = {.stamp = name.stamp, .recovery = recovery, .raised = now};
  by_age_.emplace_back(block, now);
  return {};
}

Result<void> Fences::Admit(const BlockKey& block, GenerationStamp stamp) {
  const std::scoped_lock lock(mutex_);
  return AdmitLocked(block, stamp);
}

Result<GenerationStamp> Fences::StampFencedBy(const BlockKey& block, GenerationStamp recovery) {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(AdmitLocked(block, recovery));
  const auto fence = fences_.find(block);
  if (fence == fences_.end() || fence->second.recovery != recovery) {
    return Fail(Code::kInvalidArgument, "blk_{} is not fenced by recovery {}", block.id, recovery);
  }
  return fence->second.stamp;
}

Result<void> Fences::AdmitLocked(const BlockKey& block, GenerationStamp stamp) {
  while (!by_age_.empty() &&
         (by_age_.size() > kMaxFences || by_age_.front().second + kLifetime <= clock_.Now())) {
    const auto& [oldest, raised] = by_age_.front();
    const auto fence = fences_.find(oldest);
    if (fence != fences_.end() && fence->second.raised == raised) fences_.erase(fence);
    by_age_.pop_front();
  }
  const auto fence = fences_.find(block);
  if (fence == fences_.end() || stamp >= fence->second.recovery) return {};
  return Fail(Code::kInvalidArgument, "blk_{} is fenced by recovery {}, which is later than {}",
              block.id, fence->second.recovery, stamp);
}

}  // namespace weft::datanode
