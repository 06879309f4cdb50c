#include "common/thread_pool.h"

#include <pthread.h>

#include <system_error>

namespace weft {

void NameThisThread(const std::string& name) {
  constexpr std::size_t kMaxNameLength = 15;
  pthread_setname_np(pthread_self(), name.substr(0, kMaxNameLength).c_str());
}

ThreadPool::ThreadPool(std::string name, std::size_t max_threads, std::size_t max_waiting_tasks)
    : name_(std::move(name)), max_threads_(max_threads), max_waiting_tasks_(max_waiting_tasks) {}

ThreadPool::~ThreadPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  for (Worker* worker : idle_) worker->wake.notify_one();
  // A task may submit another, which may start a worker.
  while (!workers_.empty() || !ended_.empty()) {
    std::list<Worker> joining;
    joining.splice(joining.end(), workers_);
    joining.splice(joining.end(), ended_);
    lock.unlock();
    for (Worker& worker : joining) worker.thread.join();
    lock.lock();
  }
}

bool ThreadPool::TrySubmit(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  if (running_ + tasks_.size() >= max_threads_ + max_waiting_tasks_) return false;
  if (!idle_.empty()) {
    Worker* worker = idle_.back();
    idle_.pop_back();
    worker->idle = false;
    worker->wake.notify_one();
  } else if (workers_.size() < max_threads_ && !StartWorker() && workers_.empty()) {
    return false;
  }
  tasks_.push_back(std::move(task));
  return true;
}

bool ThreadPool::StartWorker() {
  const auto worker = workers_.emplace(workers_.end());
  try {
    worker->thread = std::thread(&ThreadPool::Work, this, worker);
    return true;
  } catch (const std::system_error&) {
    workers_.erase(worker);
    return false;
  }
}

void ThreadPool::Work(std::list<Worker>::iterator self) {
  constexpr auto kIdleLife = std::chrono::seconds(30);
  NameThisThread(name_);
  std::unique_lock lock(mutex_);
  while (true) {
    while (!tasks_.empty()) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      ++running_;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      --running_;
    }
    if (stopping_) return;
    self->idle = true;
    idle_.push_back(&*self);
    const bool woken =
        self->wake.wait_for(lock, kIdleLife, [&] { return !self->idle || stopping_; });
    if (self->idle) std::erase(idle_, &*self);
    if (!woken) break;
  }
  // A thread cannot join itself, so each that ends joins the one before it.
  std::list<Worker> earlier;
  earlier.swap(ended_);
  ended_.splice(ended_.end(), workers_, self);
  lock.unlock();
  for (Worker& worker : earlier) worker.thread.join();
}

PeriodicTask::PeriodicTask(std::string name, Duration period, std::function<void()> task)
    : thread_([this, name = std::move(name), period, task = std::move(task)] {
        NameThisThread(name);
        std::unique_lock lock(mutex_);
        while (true) {
          changed_.wait_for(lock, period, [this] { return woken_ || stopping_; });
          if (stopping_) return;
          woken_ = false;
          lock.unlock();
          task();
          lock.lock();
        }
      }) {}

PeriodicTask::~PeriodicTask() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void PeriodicTask::Wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  changed_.notify_one();
}

}  // namespace weft
