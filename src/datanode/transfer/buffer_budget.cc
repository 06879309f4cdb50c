#include "datanode/transfer/buffer_budget.h"

#include <algorithm>

namespace weft::datanode {

Result<BufferBudget::Share> BufferBudget::Take(std::size_t bytes, int nodes_downstream) {
  constexpr int kMostEighthsLeft = 3;
  const auto eighths_left = static_cast<std::size_t>(std::min(nodes_downstream, kMostEighthsLeft));
  Waiter self{.bytes = bytes, .ceiling = capacity_ - (capacity_ / 8 * eighths_left)};
  std::unique_lock lock(mutex_);
  if (!TryGrant(self) && bytes <= self.ceiling) {
    waiters_.push_back(&self);
    if (!self.bell.wait_for(lock, patience_, [&self] { return self.granted; })) {
      waiters_.remove(&self);
    }
  }
  if (self.granted) return Share(this, {bytes});
  return Fail(Code::kRetryLater,
              "no room for a buffer of {} bytes among the {} that the DataNode's memory budget "
              "(HADOOP_HEAPSIZE_MAX) gives to transfers",
              bytes, capacity_);
}

bool BufferBudget::plentiful() const {
  const std::scoped_lock lock(mutex_);
  return waiters_.empty() && taken_ <= capacity_ / 2;
}

// The room goes straight to those who wait, or a busy holder would take it back before they woke.
void BufferBudget::Release(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  taken_ -= bytes;
  waiters_.remove_if([this](Waiter* waiter) { return TryGrant(*waiter); });
}

bool BufferBudget::TryGrant(Waiter& waiter) {
  if (taken_ + waiter.bytes > waiter.ceiling) return false;
  taken_ += waiter.bytes;
  waiter.granted = true;
  waiter.bell.notify_one();
  return true;
}

}  // namespace weft::datanode
