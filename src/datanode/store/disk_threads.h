#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "common/thread_pool.h"

namespace weft::datanode {

/// Runs each disk's jobs in order on a thread of its own, so that a disk that hangs holds up only
/// its own. Thread-safe.
class DiskThreads {
 public:
  DiskThreads(std::string name, std::size_t max_waiting_jobs)
      : name_(std::move(name)), max_waiting_jobs_(max_waiting_jobs) {}

  /// False, with the job dropped, if too many wait for the disk.
  [[nodiscard]] bool TrySubmit(const std::string& disk_id, std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    return threads_.try_emplace(disk_id, name_, 1, max_waiting_jobs_)
        .first->second.TrySubmit(std::move(job));
  }

 private:
  const std::string name_;
  const std::size_t max_waiting_jobs_;
  std::mutex mutex_;                           // Guards threads_.
  std::map<std::string, ThreadPool> threads_;  // An idle one has no thread.
};

}  // namespace weft::datanode
