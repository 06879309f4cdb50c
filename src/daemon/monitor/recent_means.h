#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "common/clock.h"

namespace weft::monitor {

/// Hadoop's mean times are of its last period, so that a change shows however long the daemon has
/// run. This makes such means of totals. Thread-safe.
class RecentMeans {
 public:
  static constexpr std::chrono::seconds kPeriod{10};

  explicit RecentMeans(const Clock& clock) : clock_(clock) {}

  /// Of what was added to the totals between the last two calls for `figure` that lay a period or
  /// more apart. A period in which nothing was done keeps the mean before it.
  Duration Of(const std::string& figure, std::uint64_t count, Duration sum) {
    const Instant now = clock_.Now();
    const std::scoped_lock lock(mutex_);
    Sample& last = samples_[figure];
    if (count > last.count && (last.count == 0 || now - last.at >= kPeriod)) {
      const Duration mean = (sum - last.sum) / static_cast<std::int64_t>(count - last.count);
      last = {.at = now, .count = count, .sum = sum, .mean = std::max(mean, Duration())};
    }
    return last.mean;
  }

 private:
  struct Sample {
    Instant at;
    std::uint64_t count = 0;
    Duration sum{};
    Duration mean{};
  };

  const Clock& clock_;
  std::mutex mutex_;  // Guards samples_.
  std::map<std::string, Sample> samples_;
};

}  // namespace weft::monitor
