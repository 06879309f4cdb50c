#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "common/clock.h"

namespace weft {

/// Runs tasks that may block. A thread starts whenever none is idle, up to a limit, and ends after
/// idling for a while. Thread-safe.
class ThreadPool {
 public:
  /// `name` shows in `top -H`; at most 15 characters of it.
  ThreadPool(std::string name, std::size_t max_threads, std::size_t max_waiting_tasks);
  /// Runs what was accepted, then joins.
  ~ThreadPool();

  /// False, with the task dropped, if every thread is busy and the queue is full.
  [[nodiscard]] bool TrySubmit(std::function<void()> task);

 private:
  struct Worker {
    std::thread thread;
    std::condition_variable wake;
    bool idle = false;
  };

  void Work(std::list<Worker>::iterator self);
  bool StartWorker();

  const std::string name_;
  const std::size_t max_threads_;
  const std::size_t max_waiting_tasks_;

  std::mutex mutex_;  // Guards all below.
  std::deque<std::function<void()>> tasks_;
  std::list<Worker> workers_;
  std::list<Worker> ended_;
  std::deque<Worker*> idle_;  // The newest is woken first: its caches are warm.
  std::size_t running_ = 0;
  bool stopping_ = false;
};

/// Calls a function on its own thread, every `period` and whenever asked, until destroyed.
class PeriodicTask {
 public:
  PeriodicTask(std::string name, Duration period, std::function<void()> task);
  ~PeriodicTask();

  /// Has the function run again without waiting out the period.
  void Wake();

 private:
  std::mutex mutex_;  // Guards the flags.
  std::condition_variable changed_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

void NameThisThread(const std::string& name);

}  // namespace weft
