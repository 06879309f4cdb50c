#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "common/result.h"
#include "common/thread_pool.h"

namespace weft::client {

/// Threads that join in a caller's work when they are free. Thread-safe.
class Helpers {
 public:
  Helpers(std::string name, std::size_t threads)
      : threads_(threads), pool_(std::move(name), threads, threads) {}

  /// Runs `task` on 0 to `count` - 1, here and on helpers, and returns when all have run. It never
  /// waits for a helper that is busy elsewhere, so calls may nest.
  void ForEach(std::size_t count, const std::function<void(std::size_t)>& task);
  /// The same, but no task starts after one has failed.
  Result<void> ForEachUntilFailure(std::size_t count,
                                   const std::function<Result<void>(std::size_t)>& task);

 private:
  const std::size_t threads_;
  ThreadPool pool_;
};

}  // namespace weft::client
