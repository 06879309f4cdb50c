#include "sim/model/world.h"

#include <algorithm>
#include <cstdio>

namespace weft::sim {
namespace {

// Far above any run that ends, so that a livelock is a finding and not a hang.
constexpr std::uint64_t kMaxTasks = 1'000'000;

double Seconds(Duration span) { return std::chrono::duration<double>(span).count(); }

}  // namespace

Duration World::Between(Duration low, Duration high) {
  return low + Duration(Below((high - low).count() + 1));
}

Duration World::Spread(Duration high) {
  return Between(Duration(), high / OneOf({1, 1, 1, 3, 10, 30, 300}));
}

void World::After(Duration delay, Task task, Process* owner) {
  if (++scheduled_ > kMaxTasks) Report(Breach::kNoRecovery, "the cluster spins");
  const int life = owner != nullptr ? owner->life() : 0;
  timers_.push_back({now_ + delay, scheduled_, owner, life, std::move(task)});
  std::ranges::push_heap(timers_, std::greater(), &Timer::order);
}

void World::Step() {
  std::ranges::pop_heap(timers_, std::greater(), &Timer::order);
  Timer timer = std::move(timers_.back());
  timers_.pop_back();
  now_ = timer.due;
  if (timer.owner == nullptr) {
    timer.task();
  } else if (timer.owner->life() == timer.life) {
    timer.owner->Run(std::move(timer.task));
  }
  Count(Feat::kStep);
  check_();
}

bool World::RunUntil(Duration limit, const std::function<bool()>& done) {
  const Duration deadline = now_ + limit;
  while (!violation_) {
    if (done()) return true;
    if (timers_.empty() || timers_.front().due > deadline) break;
    Step();
  }
  now_ = std::max(now_, deadline);
  return false;
}

void World::RunFor(Duration span) {
  RunUntil(span, [] { return false; });
}

bool World::Interleave(Duration span) {
  if (std::exchange(interleaving_, true)) return false;
  RunFor(span);
  interleaving_ = false;
  return true;
}

void World::Record(Breach breach, const std::string& what) {
  violation_ = {breach, fmt::format("seed {}, at {:.6f} s: {}", seed_, Seconds(now_), what)};
}

void World::Print(const std::string& line) const {
  if (violation_) return;
  fmt::print("{:10.6f} {}\n", Seconds(now_), line);
  std::fflush(stdout);  // A broken invariant would lose the last lines.
}

Instant Process::Now() const { return set_to_ + (world_.now() - set_at_) * rate_ / kTrueRate; }

Duration Process::Until(Instant instant) const {
  return std::clamp<Duration>(std::max(instant, Now()) - Now(), 0s, 60s) * kTrueRate / rate_ + 1us;
}

void Process::SetRate(int rate) {
  set_to_ = Now();
  set_at_ = world_.now();
  rate_ = rate;
  world_.Trace("{}: clock runs at {}/{}", name_, rate, kTrueRate);
}

void Process::Start() {
  if (std::exchange(up_, true)) return;
  world_.Trace("{}: starts", name_);
  ++life_;
  // The host may have booted too, so the clock says nothing about the last life.
  set_to_ = Instant(world_.Spread(100s));
  set_at_ = world_.now();
  OnStart();
}

void Process::Crash() {
  if (!std::exchange(up_, false)) return;
  world_.Trace("{}: crashes", name_);
  ++life_;
  paused_ = false;
  held_.clear();
  OnCrash();
}

void Process::Pause() {
  if (!running()) return;
  world_.Trace("{}: pauses", name_);
  paused_ = true;
}

void Process::Resume() {
  if (!std::exchange(paused_, false)) return;
  world_.Trace("{}: resumes", name_);
  // Its threads wake in any order.
  for (Task& task : std::exchange(held_, {})) After(world_.Between(0us, 500us), std::move(task));
}

void Process::Run(Task task) {
  if (paused_) {
    held_.push_back(std::move(task));
  } else {
    task();
  }
}

}  // namespace weft::sim
