#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "namenode/blocks/holders.h"

namespace weft::namenode {

/// How long a block that is sufficiently reported waits for its other targets.
inline constexpr std::chrono::seconds kReportGrace{1};
/// A call past this many is woken at once.
inline constexpr std::size_t kMaxParkedCalls = 50'000;

/// Calls that wait for DataNodes to report a block; see BlockManager::AwaitReports. Thread-safe.
class ParkedCalls {
 public:
  ParkedCalls(const Holders& holders, const Clock& clock) : holders_(holders), clock_(clock) {}
  ~ParkedCalls() { WakeAll(); }

  void Park(const BlockRow& row, Duration limit, std::function<void()> wake);

  /// Call after replica rows or nodes have changed.
  void Recheck(std::span<const BlockId> row_ids);
  /// Both ends are included.
  void RecheckBetween(BlockId first_row, BlockId last_row);
  void RecheckAll() { RecheckBetween(BlockId(INT64_MIN), BlockId(INT64_MAX)); }

  void WakeOverdue() { WakeDueAt(clock_.Now()); }
  void WakeAll() { WakeDueAt(Instant::max()); }

 private:
  struct Call {
    BlockRow row;
    Instant deadline;            // Guarded by mutex_.
    std::function<void()> wake;  // Belongs to whoever removes the call from calls_.
  };
  using CallRef = std::shared_ptr<Call>;

  void WakeDueAt(Instant now);
  void Check(const CallRef& call);

  const Holders& holders_;
  const Clock& clock_;
  std::mutex mutex_;  // Guards calls_.
  std::multimap<BlockId, CallRef> calls_;
};

}  // namespace weft::namenode
