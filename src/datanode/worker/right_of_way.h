#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "common/bytes.h"
#include "common/clock.h"

namespace weft::datanode {

/// Makes repair give way to this DataNode's clients. Thread-safe.
///
/// While they keep it busy, repair moves bytes here only at the start of each round. Rounds follow
/// the time of day, so DataNodes pause together, and clients then have disks, links and cores to
/// themselves, whichever is the scarce one. Repair is never starved.
class RightOfWay {
 public:
  static constexpr std::chrono::milliseconds kRound{400};
  static constexpr std::chrono::milliseconds kRepairsTurn{100};
  /// Clients are busy for a round after they have moved this much within one.
  static constexpr std::uint64_t kBusyBytes = 2 * kMiB;
  /// A seek costs more than its few bytes.
  static constexpr std::uint64_t kLeastCountedBytes = 16 * kKiB;

  explicit RightOfWay(const Clock& clock) : clock_(clock) {}

  /// A client has read or written a packet.
  void NoteClient(std::uint64_t bytes);

  /// How long repair should wait from now; less than a round.
  Duration Pause() const;
  /// Waits that long.
  void Yield() const;

 private:
  const Clock& clock_;
  std::atomic<std::uint64_t> counted_bytes_ = 0;
  std::atomic<Instant> counting_since_ = Instant() - kRound;
  std::atomic<Instant> busy_until_ = Instant();
};

}  // namespace weft::datanode
