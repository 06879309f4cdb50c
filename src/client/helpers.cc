#include "client/helpers.h"

#include <atomic>
#include <latch>
#include <memory>

namespace weft::client {
namespace {

/// Outlives the call, for a helper that arrives to find nothing left.
struct SharedWork {
  SharedWork(std::size_t total, const std::function<void(std::size_t)>& function)
      : count(total), task(&function), unfinished(static_cast<std::ptrdiff_t>(total)) {}

  void Join() {
    for (std::size_t item = next++; item < count; item = next++) {
      (*task)(item);
      unfinished.count_down();
    }
  }

  const std::size_t count;
  const std::function<void(std::size_t)>* task;
  std::atomic<std::size_t> next = 0;
  std::latch unfinished;
};

}  // namespace

void Helpers::ForEach(std::size_t count, const std::function<void(std::size_t)>& task) {
  const auto work = std::make_shared<SharedWork>(count, task);
  for (std::size_t asked = 0; asked < threads_ && asked + 1 < count; ++asked) {
    if (!pool_.TrySubmit([work] { work->Join(); })) break;
  }
  work->Join();
  work->unfinished.wait();
}

Result<void> Helpers::ForEachUntilFailure(std::size_t count,
                                          const std::function<Result<void>(std::size_t)>& task) {
  std::atomic<bool> failed = false;
  Result<void> first_failure;  // Set by whoever first sets `failed`.
  ForEach(count, [&](std::size_t item) {
    if (failed) return;
    const Result<void> outcome = task(item);
    if (!outcome && !failed.exchange(true)) first_failure = outcome;
  });
  return first_failure;
}

}  // namespace weft::client
