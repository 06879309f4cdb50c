#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "common/clock.h"

namespace weft::client {

/// Paces retries: the pauses start at a millisecond and double.
class Backoff {
 public:
  static constexpr Duration kLongestPause = std::chrono::milliseconds(500);

  Backoff(const Clock& clock, Duration window, Duration longest_pause = kLongestPause)
      : clock_(clock), deadline_(clock.Now() + window), longest_pause_(longest_pause) {}

  /// How long to wait before another try; nothing when the window has closed.
  std::optional<Duration> NextPause() {
    const Duration left = deadline_ - clock_.Now();
    if (left <= Duration::zero()) return std::nullopt;
    return std::min(std::exchange(pause_, std::min(2 * pause_, longest_pause_)), left);
  }

  /// Sleeps before another try; false, at once, when the window has closed.
  bool Pause() {
    const std::optional<Duration> pause = NextPause();
    if (pause) std::this_thread::sleep_for(*pause);
    return pause.has_value();
  }

 private:
  const Clock& clock_;
  Instant deadline_;
  Duration longest_pause_;
  Duration pause_ = std::chrono::milliseconds(1);
};

}  // namespace weft::client
