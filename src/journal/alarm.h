#pragma once

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "common/clock.h"
#include "common/fd.h"
#include "common/result.h"

namespace weft::journal {

/// A thread's wake-up time, which others can move without waking it. Thread-safe.
class Alarm {
 public:
  Alarm() { INVARIANT(timer_.valid(), "{}", SystemError(errno, "making a timer").message()); }

  /// Replaces the earlier setting, even if that has rung and not been heard.
  void RingIn(Duration delay) {
    delay = std::max(delay, Duration(1));
    const itimerspec time{.it_value = {.tv_sec = delay / std::chrono::seconds(1),
                                       .tv_nsec = (delay % std::chrono::seconds(1)).count()}};
    timerfd_settime(timer_.get(), 0, &time, nullptr);
  }

  /// May return early.
  void Await() {
    std::uint64_t rings = 0;
    std::ignore = read(timer_.get(), &rings, sizeof rings);
  }

 private:
  Fd timer_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
};

}  // namespace weft::journal
