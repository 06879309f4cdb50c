#include "namenode/namespace/recoveries.h"

#include <algorithm>

namespace weft::namenode {
namespace {

// A call past this many is answered at once.
constexpr std::size_t kMaxRecoveryWaiters = 50'000;
constexpr std::chrono::milliseconds kFirstRecoveryPause{100};
// The longest pause is then 3.2 s.
constexpr int kMaxPauseDoublings = 5;

}  // namespace

void Recoveries::SetListener(std::function<void()> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

void Recoveries::Schedule(Entry& entry, std::optional<Instant> due) {
  if (entry.due) line_.erase({*entry.due, entry.turn.file});
  entry.due = due;
  if (!due) return;
  line_.emplace(*due, entry.turn.file);
  if (listener_ && *due <= clock_.Now()) listener_();
}

void Recoveries::Add(InodeId file) {
  const Instant now = clock_.Now();
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[file];
  entry.turn = {.file = file, .serial = ++last_serial_};
  Schedule(entry, now);
}

void Recoveries::Remove(InodeId file) {
  std::vector<Wake> woken;
  {
    const std::lock_guard lock(mutex_);
    auto removed = entries_.extract(file);
    if (!removed) return;
    Schedule(removed.mapped(), std::nullopt);
    while (auto waiter = waiters_.extract(file)) woken.push_back(std::move(waiter.mapped().wake));
  }
  for (const Wake& wake : woken) wake(true);
}

void Recoveries::Clear() {
  {
    const std::lock_guard lock(mutex_);
    entries_.clear();
    line_.clear();
  }
  WakeDueAt(Instant::max());
}

void Recoveries::Await(InodeId file, Instant deadline, Wake wake) {
  std::unique_lock lock(mutex_);
  const auto entry = entries_.find(file);
  const bool over = entry == entries_.end();
  if (over || waiters_.size() == kMaxRecoveryWaiters) {
    lock.unlock();
    wake(over);
    return;
  }
  waiters_.emplace(file, Waiter{deadline, std::move(wake)});
  if (entry->second.due) Schedule(entry->second, Instant::min());
}

void Recoveries::WakeDueAt(Instant now) {
  std::vector<Wake> woken;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(waiters_, [&](const auto& waiter) {
      if (now < waiter.second.deadline) return false;
      woken.push_back(waiter.second.wake);
      return true;
    });
  }
  for (const Wake& wake : woken) wake(false);
}

std::optional<Recoveries::Turn> Recoveries::TakeTurn() {
  const std::lock_guard lock(mutex_);
  if (line_.empty() || line_.begin()->first > clock_.Now()) return std::nullopt;
  Entry& entry = entries_.at(line_.begin()->second);
  Schedule(entry, std::nullopt);
  return entry.turn;
}

void Recoveries::Postpone(Turn turn) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(turn.file);
  if (entry == entries_.end() || entry->second.turn.serial != turn.serial) return;
  const auto pause = kFirstRecoveryPause * (1 << std::min(turn.failures, kMaxPauseDoublings));
  ++turn.failures;
  entry->second.turn = turn;
  Schedule(entry->second, clock_.Now() + pause);
}

}  // namespace weft::namenode
