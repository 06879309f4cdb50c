#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "common/clock.h"
#include "common/latency.h"
#include "common/result.h"

namespace weft::datanode {

/// How long a thread waits for a disk.
enum class Patience : std::uint8_t { kWhileInService, kUnlessStalling };

/// Whether one disk answers, judged by the calls made to it and by probes. Thread-safe.
class DiskHealth {
 public:
  /// How often Tick is called, and how often a waiting thread looks whether to give up.
  static constexpr std::chrono::milliseconds kTick{250};

  static constexpr std::uint32_t kMaxStalledCalls = 64;

  /// A disk fails once a call has taken `timeout`.
  DiskHealth(std::string directory, Duration timeout);

  const std::string& directory() const { return directory_; }

  /// Runs a call to the disk, which is timed, and whose failure asks for a probe.
  template <typename Call>
  auto Watch(const Call& call) {
    std::atomic<std::uint32_t>& running = running_[cohort_];
    ++running;
    auto outcome = call();
    --running;
    if (!outcome) NoteFailure(outcome.error());
    return outcome;
  }
  /// Likewise, unless the disk has left service.
  template <typename Call>
  auto WatchInService(const Call& call) -> decltype(call()) {
    RETURN_IF_ERROR(RequireService());
    return Watch(call);
  }

  bool in_service() const { return in_service_; }
  Result<void> RequireService() const;
  /// For good. Only the first cause is kept.
  void Leave(std::string_view cause);

  /// A call has been running for stall_limit.
  bool stalling() const { return stalling_; }
  Duration stall_limit() const { return stall_limit_; }
  /// New replicas should go elsewhere.
  bool troubled() const { return stalling_ || failed_probes_ > 0; }
  /// Fails while it stalls with so many calls that more would starve other disks of threads.
  Result<void> RequireRoomForCall() const;
  /// Fails if a thread of this patience should stop waiting.
  Result<void> RequireHope(Patience patience) const;
  Error Stalled() const;

  /// While set, a call may take only a tenth of the timeout: other disks are waiting for this one.
  void SetKeepsOthersWaiting(bool waiting) { keeps_others_waiting_ = waiting; }

  void RequestProbe() { probe_wanted_ = true; }

  /// Time is counted in ticks, so that a pause of the process is not held against the disk. One
  /// thread calls this and the next.
  void Tick();
  /// True if a probe is due. Its outcome must then be passed to EndProbe.
  bool BeginProbe();
  void EndProbe(const Result<void>& outcome);

  /// The errands that are still running although nobody waits for them.
  std::atomic<int> abandoned_errands = 0;
  LatencyMeter syncs;

 private:
  void NoteFailure(const Error& error);

  const std::string directory_;
  const Duration timeout_;
  const Duration stall_limit_;

  // Calls join one of two cohorts, which swap whenever the older is empty. That bounds the age of
  // the oldest call without a lock or a look at the clock.
  std::array<std::atomic<std::uint32_t>, 2> running_{};
  std::atomic<std::size_t> cohort_ = 0;
  Duration oldest_call_{};
  std::atomic<bool> stalling_ = false;
  std::atomic<bool> keeps_others_waiting_ = false;

  std::atomic<bool> probe_wanted_ = false;
  std::atomic<bool> probing_ = false;
  std::atomic<int> failed_probes_ = 0;
  Duration since_probe_;

  std::atomic<bool> in_service_ = true;
  mutable std::mutex mutex_;  // Guards cause_.
  std::string cause_;
};

}  // namespace weft::datanode
