#include "wire/call_queue.h"

namespace weft::wire {

bool CallQueue::Push(std::vector<Task> tasks) {
  {
    const Instant now = clock_.Now();
    const std::scoped_lock lock(mutex_);
    for (Task& task : tasks) {
      if (waiting_.size() < max_waiting_) waiting_.push_back({std::move(task), now});
    }
  }
  return Reinforce();
}

bool CallQueue::Reinforce() {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) return false;
  const bool due = working_ == 0 || (arriving_ == 0 && working_ < max_threads_ &&
                                     clock_.Now() - waiting_.front().since >= kPatience);
  if (!due) return waiting_.size() > arriving_;
  ++working_;
  const bool more_wait = waiting_.size() > ++arriving_;
  lock.unlock();
  if (threads_.TrySubmit([this] { Work(); })) return more_wait;
  lock.lock();
  --working_;
  --arriving_;
  return true;
}

void CallQueue::Work() {
  std::unique_lock lock(mutex_);
  --arriving_;
  while (!waiting_.empty()) {
    Task task = std::move(waiting_.front().task);
    waiting_.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
  --working_;
}

}  // namespace weft::wire
