#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>
#include <string_view>

#include "common/clock.h"
#include "common/result.h"
#include "weft/config.h"

namespace weft::datanode {

/// What work ends with once it has been told to stop.
Error Stopped();

/// That is how Hadoop's users turn a rate or a period off.
bool IsNegative(const Config& config, std::string_view key);

/// Keeps its users together to a number of bytes a second, in the order that they come.
/// Thread-safe.
class Throttle {
 public:
  explicit Throttle(const Clock& clock) : clock_(clock) {}

  /// Zero is no limit. It also holds for those who are waiting.
  void SetLimit(std::uint64_t bytes_per_second);

  std::uint64_t limit() const;

  /// Waits until the limit allows for `bytes`. Fails once `stop` is requested, limit or not.
  Result<void> Pass(std::uint64_t bytes, const std::stop_token& stop);

 private:
  void Accrue();

  const Clock& clock_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable_any changed_;
  double limit_ = 0;
  std::uint64_t asked_bytes_ = 0;  // By all so far.
  double credit_bytes_ = 0;        // What is allowed beyond that; negative while some wait.
  Instant accrued_at_;
};

/// The limits on one DataNode's repairs, and on the balancer's moves to it. Thread-safe.
struct RepairLimits {
  static constexpr std::string_view kMovesKey = "dfs.datanode.balance.bandwidthPerSec";
  /// In the order of the throttles.
  static constexpr std::array<std::string_view, 3> kKeys = {
      "dfs.datanode.data.transfer.bandwidthPerSec",
      "dfs.datanode.ec.reconstruct.read.bandwidthPerSec",
      "dfs.datanode.ec.reconstruct.write.bandwidthPerSec"};

  explicit RepairLimits(const Clock& clock)
      : copies(clock), rebuild_reads(clock), rebuild_writes(clock), moves(clock) {}

  /// Takes the value of one of kKeys or of kMovesKey, or changes nothing if it is malformed.
  Result<void> Set(const Config& config, std::string_view key);
  Result<void> SetAll(const Config& config);
  /// Of those on repair; zero if there is none.
  std::uint64_t Lowest() const;

  Throttle copies;
  /// Also for verifying groups.
  Throttle rebuild_reads;
  Throttle rebuild_writes;
  Throttle moves;
};

}  // namespace weft::datanode
