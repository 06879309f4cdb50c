#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "common/result.h"

namespace weft::test::chaos {

/// Clients that each repeat a step on a thread of their own. The first failure stops them all.
class Crew {
 public:
  using Step = std::function<Result<void>()>;

  /// One thread adds them all. Only those that are `counted` matter to the three calls after this.
  void Add(Step step, bool counted = true);

  std::uint64_t steps() const;
  /// Waits until every client has started and ended so many steps.
  Result<void> AwaitProgress(std::uint64_t steps) const;
  /// Runs `check` while no client is in a step.
  Result<void> AtRest(const std::function<Result<void>()>& check);

  Result<void> verdict() const;
  /// Waits for the steps under way, and returns the verdict.
  Result<void> Stop();

 private:
  struct Member {
    bool counted;
    std::atomic<std::uint64_t> steps = 0;
    std::mutex stepping{};  // Held during a step.
  };

  std::deque<Member> members_;
  mutable std::mutex mutex_;  // Guards verdict_.
  Result<void> verdict_;
  std::vector<std::jthread> threads_;
};

}  // namespace weft::test::chaos
