#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "common/clock.h"
#include "common/thread_pool.h"

namespace weft::wire {

/// Runs calls on as few threads as keep up with them. Waking a thread costs more than most calls
/// do, so one works through the queue, and another joins only when a call has waited kPatience.
/// Thread-safe.
class CallQueue {
 public:
  using Task = std::function<void()>;

  static constexpr Duration kPatience = std::chrono::microseconds(500);

  CallQueue(const Clock& clock, std::size_t max_threads, std::size_t max_waiting)
      : clock_(clock),
        max_threads_(max_threads),
        max_waiting_(max_waiting),
        threads_("ipc-handler", max_threads, max_threads) {}

  /// Drops those that pass the limit. Returns as Reinforce does.
  [[nodiscard]] bool Push(std::vector<Task> tasks);

  /// Adds a thread if one is due. True if a task may be stuck behind another, in which case call
  /// this again after kPatience.
  [[nodiscard]] bool Reinforce();

 private:
  struct Waiting {
    Task task;
    Instant since;
  };

  void Work();

  const Clock& clock_;
  const std::size_t max_threads_;
  const std::size_t max_waiting_;

  std::mutex mutex_;  // Guards all below but threads_.
  std::deque<Waiting> waiting_;
  std::size_t working_ = 0;
  std::size_t arriving_ = 0;  // Of those, the threads that have yet to take a task.

  ThreadPool threads_;
};

}  // namespace weft::wire
