#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "common/clock.h"

namespace weft {

/// Keeps one thread's background work to a part of a core, so that calls seldom queue behind it.
class Pace {
 public:
  /// Call between slices of work. Sleeps in proportion to the CPU time used since the last call.
  void Rest() {
    const Duration used = ThreadCpuTime() - rested_at_;
    std::this_thread::sleep_for(std::min<Duration>(kRestFactor * used, kLongestRest));
    rested_at_ = ThreadCpuTime();
  }

 private:
  static constexpr int kRestFactor = 3;
  static constexpr std::chrono::milliseconds kLongestRest{100};

  static Duration ThreadCpuTime() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
  }

  Duration rested_at_ = ThreadCpuTime();
};

}  // namespace weft
