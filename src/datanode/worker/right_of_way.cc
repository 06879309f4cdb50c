#include "datanode/worker/right_of_way.h"

#include <algorithm>
#include <thread>

namespace weft::datanode {

void RightOfWay::NoteClient(std::uint64_t bytes) {
  const std::uint64_t counted = counted_bytes_ += std::max(bytes, kLeastCountedBytes);
  if (counted < kBusyBytes) return;
  // Of those who get here together, one judges.
  if (counted_bytes_.exchange(0) < kBusyBytes) return;
  const Instant now = clock_.Now();
  if (now - counting_since_.exchange(now) < kRound) busy_until_ = now + kRound;
}

Duration RightOfWay::Pause() const {
  if (clock_.Now() >= busy_until_.load()) return {};
  const auto into_round = std::chrono::milliseconds(clock_.UnixMillis()) % kRound;
  return into_round < kRepairsTurn ? Duration() : kRound - into_round;
}

void RightOfWay::Yield() const { std::this_thread::sleep_for(Pause()); }

}  // namespace weft::datanode
