#include "wire/call_queue.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace weft::wire {
namespace {

// Calls that take longer than this are probably waiting for something.
constexpr Duration kBriskCall = std::chrono::microseconds(50);
// The watcher goes to sleep after so many rounds with no call.
constexpr int kQuietRounds = 20;

}  // namespace

CallQueue::CallQueue(Poll poll, std::size_t max_running, std::size_t max_waiting, Duration patience)
    : poll_(std::move(poll)),
      max_running_(max_running),
      max_waiting_(max_waiting),
      patience_(patience),
      threads_("ipc-handler", max_running + 1, 0),
      watcher_([this] { Watch(); }) {}

CallQueue::~CallQueue() { watcher_.join(); }

void CallQueue::Work() {
  Lock lock(mutex_);
  while (CanRun() || CanPoll()) CanRun() ? RunNext(lock) : PollOnce(lock);
}

void CallQueue::RunNext(Lock& lock) {
  Task task = std::move(waiting_.front());
  waiting_.pop_front();
  ++running_;
  ++started_;
  lock.unlock();
  task();
  task = nullptr;
  lock.lock();
  --running_;
}

void CallQueue::PollOnce(Lock& lock) {
  polling_ = true;
  lock.unlock();
  const bool more = poll_(polled_);
  lock.lock();
  for (Task& task : polled_) {
    if (waiting_.size() < max_waiting_) waiting_.push_back(std::move(task));
  }
  ended_ = !more;
  const bool wake = ended_ || std::exchange(watcher_asleep_, false);
  lock.unlock();
  if (wake) wake_watcher_.notify_one();
  polled_.clear();
  lock.lock();
  polling_ = false;
}

void CallQueue::Watch() {
  NameThisThread("ipc-watcher");
  Lock lock(mutex_);
  std::uint64_t started = 0;
  int quiet_rounds = 0;
  while (!ended_) {
    // If no thread can be had, the next round tries again.
    for (std::size_t more = NeedsHelp(started) ? Helpers(started) : 0; more > 0; --more) {
      std::ignore = threads_.TrySubmit([this] { Work(); });
    }
    quiet_rounds = started == 0 && polling_ && waiting_.empty() ? quiet_rounds + 1 : 0;
    watcher_asleep_ = quiet_rounds > kQuietRounds;
    wake_watcher_.wait(lock, [this] { return !watcher_asleep_ || ended_; });
    const std::uint64_t before = started_;
    wake_watcher_.wait_for(lock, patience_, [this] { return ended_; });
    started = started_ - before;
  }
}

// While every call blocks, the threads double, so that none waits long behind a row of such calls.
std::size_t CallQueue::Helpers(std::uint64_t started_in_patience) const {
  if (started_in_patience > running_) return 1;
  return std::max<std::size_t>(1, std::min(running_, waiting_.size()));
}

bool CallQueue::NeedsHelp(std::uint64_t started_in_patience) const {
  // One is left for whatever the calls set going.
  static const std::size_t kSpareCores = std::max(std::thread::hardware_concurrency(), 1U) - 1;
  const bool slow =
      started_in_patience < std::max<std::size_t>(running_, 1) * (patience_ / kBriskCall);
  return slow ? CanRun() || CanPoll() : CanRun() && running_ < kSpareCores;
}

}  // namespace weft::wire
