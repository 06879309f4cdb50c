#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "common/clock.h"
#include "common/thread_pool.h"

namespace weft::cli {

struct Amount {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
};

/// One line of at most `columns` characters. It has a bar if the total is known.
std::string FormatProgress(Amount done, std::optional<Amount> total, Duration elapsed,
                           std::size_t columns);

/// While it lives, shows how far long work has come: on a terminal, and nowhere else. Thread-safe.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  bool on_terminal() const { return painter_.has_value(); }

  /// Call it once.
  void Expect(Amount total);
  void AddFiles(std::uint64_t count) { files_ += count; }
  void AddBytes(std::uint64_t count) { bytes_ += count; }

 private:
  void Paint() const;

  const Instant start_ = SystemClock().Now();
  std::atomic<std::uint64_t> files_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  Amount total_;  // Read only once has_total_ is set.
  std::atomic<bool> has_total_ = false;
  std::optional<PeriodicTask> painter_;
};

}  // namespace weft::cli
