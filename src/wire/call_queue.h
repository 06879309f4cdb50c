#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "common/clock.h"
#include "common/thread_pool.h"

namespace weft::wire {

/// Reads calls and runs them, on as few threads as keep up. Waking a thread costs more than most
/// calls do, so the one that reads a call also runs it. Another joins when calls have been slow
/// for `patience`, or when they queue up while cores are to spare.
class CallQueue {
 public:
  using Task = std::function<void()>;
  /// Waits for events and adds the calls that they bring. False once there will be no more. It
  /// runs on one thread at a time.
  using Poll = std::function<bool(std::vector<Task>&)>;

  /// Calls that find `max_waiting` others waiting are dropped.
  CallQueue(Poll poll, std::size_t max_running, std::size_t max_waiting, Duration patience);
  /// Waits for `poll` to end, and then for the calls.
  ~CallQueue();

  std::size_t waiting() const {
    const Lock lock(mutex_);
    return waiting_.size();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool CanRun() const { return !waiting_.empty() && running_ < max_running_; }
  bool CanPoll() const { return !polling_ && !ended_; }

  void Work();
  void RunNext(Lock& lock);
  void PollOnce(Lock& lock);
  void Watch();
  bool NeedsHelp(std::uint64_t started_in_patience) const;
  std::size_t Helpers(std::uint64_t started_in_patience) const;

  const Poll poll_;
  const std::size_t max_running_;
  const std::size_t max_waiting_;
  const Duration patience_;
  std::vector<Task> polled_;  // The polling thread's.

  mutable std::mutex mutex_;  // Guards the fields from here to ended_.
  std::deque<Task> waiting_;
  std::size_t running_ = 0;
  std::uint64_t started_ = 0;
  bool polling_ = false;
  bool watcher_asleep_ = false;
  bool ended_ = false;

  std::condition_variable wake_watcher_;
  ThreadPool threads_;
  std::thread watcher_;
};

}  // namespace weft::wire
