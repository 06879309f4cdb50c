#include "cli/files/ordered_work.h"

#include <memory>
#include <utility>

namespace weft::cli {

void OrderedWork::Start(Lane lane, Job job, Done done) {
  if (pending_.size() >= max_pending_) {
    // For many at a time, since waking for each would cost a small file a good part of its time.
    pending_[pending_.size() / 4].outcome.wait();
    HandOverOldest();
  }
  while (!pending_.empty() &&
         pending_.front().outcome.wait_for(Duration::zero()) == std::future_status::ready) {
    HandOverOldest();
  }
  const auto task = std::make_shared<std::packaged_task<Result<void>()>>(std::move(job));
  pending_.push_back({.outcome = task->get_future(), .done = std::move(done)});
  ThreadPool& pool = lane == Lane::kHeavy ? heavy_ : light_;
  if (lane == Lane::kHere || !pool.TrySubmit([task] { (*task)(); })) (*task)();
}

void OrderedWork::Finish() {
  while (!pending_.empty()) HandOverOldest();
}

void OrderedWork::HandOverOldest() {
  pending_.front().done(pending_.front().outcome.get());
  pending_.pop_front();
}

}  // namespace weft::cli
