#include "namenode/blocks/balance/piece_walk.h"

#include <algorithm>
#include <ranges>

namespace weft::namenode {
namespace {

// An exhausted walk rests for this many times as long as its last lap took, within these bounds.
constexpr int kLapRestFactor = 10;
constexpr std::chrono::milliseconds kShortestLapRest{200};
constexpr std::chrono::seconds kLongestLapRest{20};

}  // namespace

Result<std::optional<BlockId>> PieceWalk::Peek(const RosterNode& node) {
  if (cursors_.empty()) BeginLap(node);
  if (cursors_.empty()) {
    EndLap();
    return std::nullopt;
  }
  turn_ %= cursors_.size();
  Cursor& cursor = cursors_[turn_];
  if (cursor.pieces.empty()) {
    RETURN_IF_ERROR(Refill(cursor));
    return std::nullopt;
  }
  const BlockId piece = cursor.pieces.back();
  if (choice_ == Choice::kAny || terms_.hot_interval_ms == 0) return piece;
  ASSIGN_OR_RETURN(const std::int64_t used, parts_.catalog.LastUseOf(RowIdOf(piece)));
  if (used <= parts_.clock.UnixMillis() - terms_.hot_interval_ms) return piece;
  Pass(/*moved=*/false);
  return std::nullopt;
}

void PieceWalk::Pass(bool moved) {
  cursors_[turn_++].pieces.pop_back();
  if (!moved) return;
  lap_moved_ = true;
  exhausted_ = false;
}

Result<void> PieceWalk::Refill(Cursor& cursor) {
  ASSIGN_OR_RETURN(const auto rows, parts_.table->OnDisk(cursor.disk, cursor.after, kSliceRows));
  if (rows.empty()) {
    cursors_.erase(cursors_.begin() + static_cast<std::ptrdiff_t>(turn_));
    if (cursors_.empty()) EndLap();
    return {};
  }
  cursor.after = rows.back().id;
  for (const Replica& row : std::views::reverse(rows)) {
    if (row.finalized && row.length >= least_bytes_) cursor.pieces.push_back(row.id);
  }
  return {};
}

void PieceWalk::BeginLap(const RosterNode& node) {
  std::uint64_t bytes = 0;
  std::uint64_t pieces = 0;
  for (const RosterDisk& disk : node.disks) {
    if (disk.type != type_) continue;
    cursors_.push_back({.disk = disk.number});
    bytes += disk.usage.used_bytes();
    pieces += disk.usage.replica_count();
  }
  least_bytes_ = std::max<std::uint64_t>(terms_.least_bytes, 1);
  if (choice_ == Choice::kLargeAndCold && pieces > 0) {
    least_bytes_ = std::max(least_bytes_, bytes / pieces / 2);
  }
  lap_moved_ = false;
  lap_began_ = parts_.clock.Now();
}

void PieceWalk::EndLap() {
  if (lap_moved_) return;
  if (choice_ != Choice::kAny) {
    const bool prefers_cold = choice_ == Choice::kLargeAndCold && terms_.hot_interval_ms > 0;
    choice_ = prefers_cold ? Choice::kCold : Choice::kAny;
    return;
  }
  choice_ = Choice::kLargeAndCold;
  exhausted_ = true;
  const Instant now = parts_.clock.Now();
  rests_until_ = now + std::clamp<Duration>(kLapRestFactor * (now - lap_began_), kShortestLapRest,
                                            kLongestLapRest);
}

}  // namespace weft::namenode
