#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "datanode/store/health.h"

namespace weft::datanode {

/// Runs `work` on a thread that nobody will join, since a disk may keep it for ever. So `work` must
/// own all that it uses.
void RunUnjoined(const std::function<void()>& work);

/// Work for one disk, done by RunUnjoined so that the thread that needs it can give up. While an
/// errand that was given up is still running, new ones for that disk fail at once.
template <typename T>
class Errand {
 public:
  Errand(std::shared_ptr<DiskHealth> health, std::function<Result<T>()> work)
      : state_(std::make_shared<State>()) {
    state_->health = std::move(health);
    if (state_->health->abandoned_errands > 0) {
      state_->outcome.emplace(state_->health->Stalled());
      return;
    }
    state_->work = std::move(work);
    RunUnjoined([state = state_] { state->Run(); });
  }

  /// Waits for the outcome. Call it once.
  Result<T> Take(Patience patience) {
    DiskHealth& health = *state_->health;
    std::unique_lock lock(state_->mutex);
    const auto is_done = [&] { return state_->outcome.has_value(); };
    while (!state_->done.wait_for(lock, DiskHealth::kTick, is_done)) {
      // That another call stalls is no reason to give this one up.
      const bool overdue = std::chrono::steady_clock::now() - begun_ >= health.stall_limit();
      const Result<void> hope = health.RequireHope(overdue ? patience : Patience::kWhileInService);
      if (hope) continue;
      state_->abandoned = true;
      ++health.abandoned_errands;
      return hope.error();
    }
    return *std::move(state_->outcome);
  }

 private:
  struct State {
    void Run() {
      Result<T> result = work();
      work = nullptr;
      const std::scoped_lock lock(mutex);
      outcome.emplace(std::move(result));
      if (abandoned) --health->abandoned_errands;
      done.notify_one();
    }

    std::shared_ptr<DiskHealth> health;
    std::function<Result<T>()> work;
    std::mutex mutex;  // Guards all below.
    std::condition_variable done;
    std::optional<Result<T>> outcome;
    bool abandoned = false;
  };

  std::shared_ptr<State> state_;
  std::chrono::steady_clock::time_point begun_ = std::chrono::steady_clock::now();
};

}  // namespace weft::datanode
