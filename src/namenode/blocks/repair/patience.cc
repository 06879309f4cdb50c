#include "namenode/blocks/repair/patience.h"

#include <algorithm>

#include "namenode/blocks/repair/loads.h"

namespace weft::namenode {
namespace {

// The task shares the limit with all else that its node has in hand.
Duration TimeAtRepairLimit(const BlockRow& row, std::uint64_t bytes_per_second) {
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds kLongest = std::chrono::years(1);
  constexpr int kInHand = Loads::kWindow / Loads::kMostWeight;
  const std::uint64_t piece_bytes = std::max(BytesAtIndex(row, 0), Loads::kMostWeight * kMiB);
  const Seconds time(static_cast<double>(piece_bytes) * kInHand * PiecesWhenWhole(row) /
                     static_cast<double>(bytes_per_second));
  return std::chrono::duration_cast<Duration>(std::min(time, kLongest));
}

}  // namespace

bool Patience::HasRunOut(const Roster& roster, const RosterNode& runner, const BlockRow& row,
                         Instant now) {
  if (now < deadline_ + allowance_) return false;
  if (const NodeRef node = roster.Find(runner.hello.uuid()); node && (*node).*limit_ > 0) {
    allowance_ = std::max(allowance_, TimeAtRepairLimit(row, (*node).*limit_));
  }
  return now >= deadline_ + allowance_;
}

}  // namespace weft::namenode
