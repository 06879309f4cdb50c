#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "common/clock.h"

namespace weft::client {

/// Paces retries: the pauses start at a millisecond and double.
class Backoff {
 public:
  Backoff(const Clock& clock, Duration window) : clock_(clock), deadline_(clock.Now() + window) {}

  /// Sleeps before another try; false, at once, when the window has closed.
  bool Pause() {
    const Duration left = deadline_ - clock_.Now();
    if (left <= Duration::zero()) return false;
    std::this_thread::sleep_for(std::min(pause_, left));
    pause_ = std::min(2 * pause_, kLongestPause);
    return true;
  }

 private:
  static constexpr Duration kLongestPause = std::chrono::milliseconds(500);

  const Clock& clock_;
  Instant deadline_;
  Duration pause_ = std::chrono::milliseconds(1);
};

}  // namespace weft::client
