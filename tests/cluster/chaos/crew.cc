#include "cluster/chaos/crew.h"

#include <random>

#include "support/eventually.h"

namespace weft::test::chaos {
namespace {

constexpr int kMaxPauseMicros = 4000;

}  // namespace

void Crew::Add(Step step, bool counted) {
  const std::size_t id = members_.size();
  Member& member = members_.emplace_back(counted);
  threads_.emplace_back([this, id, &member, step = std::move(step)](const std::stop_token& stop) {
    std::mt19937_64 random(id);
    while (!stop.stop_requested() && verdict()) {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % kMaxPauseMicros));
      const std::lock_guard stepping(member.stepping);
      if (const Result<void> outcome = step(); !outcome) {
        const std::lock_guard lock(mutex_);
        if (verdict_) verdict_ = outcome.error().While(fmt::format("client {}", id));
      }
      ++member.steps;
    }
  });
}

std::uint64_t Crew::steps() const {
  std::uint64_t total = 0;
  for (const Member& member : members_) total += member.counted ? member.steps.load() : 0;
  return total;
}

Result<void> Crew::AwaitProgress(std::uint64_t steps) const {
  std::vector<std::uint64_t> goals;
  goals.reserve(members_.size());
  for (const Member& member : members_) {
    goals.push_back(member.counted ? member.steps + steps + 1 : 0);
  }
  for (std::size_t id = 0; id < goals.size(); ++id) {
    if (!Eventually([&] { return members_[id].steps >= goals[id] || !verdict(); })) {
      return Fail(Code::kTimeout, "client {} is stuck", id);
    }
  }
  return verdict();
}

Result<void> Crew::AtRest(const std::function<Result<void>()>& check) {
  std::deque<std::unique_lock<std::mutex>> held;
  for (Member& member : members_) {
    if (member.counted) held.emplace_back(member.stepping);
  }
  RETURN_IF_ERROR(verdict());
  return check();
}

Result<void> Crew::verdict() const {
  const std::lock_guard lock(mutex_);
  return verdict_;
}

Result<void> Crew::Stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  return verdict();
}

}  // namespace weft::test::chaos
