#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>

namespace weft {

/// The upper bounds of a latency histogram's buckets, in microseconds. One more takes the rest.
inline constexpr std::array<std::int64_t, 20> kLatencyBoundsUs = {
    10,      25,        50,        100,       250,        500,       1'000,
    2'500,   5'000,     10'000,    25'000,    50'000,     100'000,   250'000,
    500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000, 30'000'000};

/// How often something was done, how long it took, and how often it failed.
struct Latencies {
  /// Each counts only what the one before it does not.
  std::array<std::uint64_t, kLatencyBoundsUs.size() + 1> buckets{};
  std::chrono::nanoseconds sum{};
  std::uint64_t failures = 0;

  std::uint64_t count() const { return std::reduce(buckets.begin(), buckets.end()); }

  Latencies& operator+=(const Latencies& more) {
    std::ranges::transform(buckets, more.buckets, buckets.begin(), std::plus());
    sum += more.sum;
    failures += more.failures;
    return *this;
  }
};

/// A total that hot paths may add to: it orders nothing. Thread-safe.
class Counter {
 public:
  void Add(std::uint64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
  std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

/// Gathers Latencies at the cost of two such additions. Thread-safe.
class LatencyMeter {
 public:
  using Start = std::chrono::steady_clock::time_point;

  static Start Now() { return std::chrono::steady_clock::now(); }

  void Record(std::chrono::nanoseconds took, bool succeeded) {
    const auto* const bound = std::ranges::find_if(kLatencyBoundsUs, [took](std::int64_t us) {
      return took <= std::chrono::microseconds(us);
    });
    buckets_[bound - kLatencyBoundsUs.begin()].Add();
    sum_ns_.Add(took.count());
    if (!succeeded) failures_.Add();
  }
  void RecordSince(Start start, bool succeeded) { Record(Now() - start, succeeded); }

  Latencies Read() const {
    Latencies read{.sum = std::chrono::nanoseconds(sum_ns_.value()), .failures = failures_.value()};
    std::ranges::transform(buckets_, read.buckets.begin(), &Counter::value);
    return read;
  }

 private:
  Counter sum_ns_;
  std::array<Counter, kLatencyBoundsUs.size() + 1> buckets_;
  Counter failures_;
};

}  // namespace weft
