#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace weft {

using Duration = std::chrono::nanoseconds;

/// The time since the host booted, suspensions included, so that a lease cannot outlive a pause.
using Instant = std::chrono::time_point<class Clock, Duration>;

/// Passed to whatever measures leases or stamps files, so that a test can move time. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual Instant Now() const = 0;
  /// Milliseconds since 1970, as HDFS stores times. May jump.
  virtual std::int64_t UnixMillis() const = 0;
};

const Clock& SystemClock();

/// Stands still until it is advanced.
class ManualClock final : public Clock {
 public:
  void Advance(Duration step) { elapsed_ns_ += step.count(); }

  Instant Now() const override { return Instant(Duration(elapsed_ns_)); }
  std::int64_t UnixMillis() const override { return kStartMillis + (elapsed_ns_ / 1'000'000); }

 private:
  static constexpr std::int64_t kStartMillis = 1'700'000'000'000;
  std::atomic<std::int64_t> elapsed_ns_ = 0;
};

}  // namespace weft
