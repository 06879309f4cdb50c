#include "datanode/store/together.h"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace weft::datanode {
namespace {

class StepGroup {
 public:
  explicit StepGroup(std::vector<DiskStep> steps) : steps_(std::move(steps)) {}

  void RunRemaining() {
    std::unique_lock lock(mutex_);
    while (begun_ < steps_.size()) {
      const DiskStep& step = steps_[begun_++];
      lock.unlock();
      Result<void> outcome = step();
      lock.lock();
      if (outcome_) outcome_ = std::move(outcome);
      if (++ended_ == steps_.size()) all_ended_.notify_one();
    }
  }

  Result<void> Wait() {
    std::unique_lock lock(mutex_);
    all_ended_.wait(lock, [&] { return ended_ == steps_.size(); });
    return outcome_;
  }

 private:
  const std::vector<DiskStep> steps_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable all_ended_;
  std::size_t begun_ = 0;
  std::size_t ended_ = 0;
  Result<void> outcome_;
};

}  // namespace

Result<void> RunTogether(ThreadPool& helpers, std::vector<DiskStep> steps) {
  const std::size_t count = steps.size();
  const auto group = std::make_shared<StepGroup>(std::move(steps));
  for (std::size_t helper = 1; helper < count; ++helper) {
    if (!helpers.TrySubmit([group] { group->RunRemaining(); })) break;
  }
  group->RunRemaining();
  return group->Wait();
}

}  // namespace weft::datanode
