#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>

#include "common/result.h"
#include "common/thread_pool.h"

namespace weft::cli {

/// Runs jobs side by side, and hands their outcomes to the one thread that uses it, in the order in
/// which they were started. Destroying it waits for the jobs and drops their outcomes.
class OrderedWork {
 public:
  using Job = std::function<Result<void>()>;
  /// Runs inside Start or Finish, and must call neither.
  using Done = std::function<void(const Result<void>&)>;

  enum class Lane : std::uint8_t {
    kLight,  ///< For jobs that mostly wait.
    kHeavy,  ///< For those that hold much memory, or fill a link by themselves.
    kHere,   ///< On the calling thread, at once.
  };

  /// Start waits while `max_pending` outcomes are yet to be handed over.
  OrderedWork(std::size_t light_threads, std::size_t heavy_threads, std::size_t max_pending)
      : max_pending_(max_pending),
        light_("weft-copy", light_threads, max_pending),
        heavy_("weft-copy", heavy_threads, max_pending) {}

  void Start(Lane lane, Job job, Done done);
  /// Hands over every outcome.
  void Finish();

 private:
  struct Pending {
    std::future<Result<void>> outcome;
    Done done;
  };

  void HandOverOldest();

  std::size_t max_pending_;
  std::deque<Pending> pending_;
  ThreadPool light_;
  ThreadPool heavy_;
};

}  // namespace weft::cli
