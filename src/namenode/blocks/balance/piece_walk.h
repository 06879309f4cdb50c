#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "namenode/blocks/parts.h"

namespace weft::namenode {

/// Goes through the pieces on a DataNode's disks of one type, a disk in turn, lap after lap. It
/// offers large pieces of cold files first, then small ones, then those of hot files: a lap that
/// moved nothing makes it less choosy. For one thread at a time.
class PieceWalk {
 public:
  /// The most rows that one Peek reads.
  static constexpr std::size_t kSliceRows = 64;

  struct Terms {
    std::uint64_t least_bytes = 0;
    /// Files that were used so lately are hot. Zero if none is.
    std::int64_t hot_interval_ms = 0;
  };

  PieceWalk(const BlockParts& parts, hadoop::StorageType type, Terms terms)
      : parts_(parts), type_(type), terms_(terms) {}

  /// The piece to consider. There may be none for this call, though the walk does not rest.
  Result<std::optional<BlockId>> Peek(const RosterNode& node);
  /// Goes past the piece that Peek gave.
  void Pass(bool moved);

  /// Whether every piece has been offered in vain since the last that moved.
  bool exhausted() const { return exhausted_; }
  /// After that it rests, and then begins again.
  bool Rests(Instant now) const { return now < rests_until_; }

 private:
  enum class Choice : std::uint8_t { kLargeAndCold, kCold, kAny };

  struct Cursor {
    DiskNumber disk;
    std::optional<BlockId> after{};
    std::vector<BlockId> pieces{};  // The next is last.
  };

  void BeginLap(const RosterNode& node);
  void EndLap();
  Result<void> Refill(Cursor& cursor);

  const BlockParts& parts_;
  const hadoop::StorageType type_;
  const Terms terms_;

  std::vector<Cursor> cursors_;  // Of the disks that this lap has yet to finish.
  std::size_t turn_ = 0;
  Choice choice_ = Choice::kLargeAndCold;
  std::uint64_t least_bytes_ = 0;  // In this lap.
  bool lap_moved_ = false;
  bool exhausted_ = false;
  Instant lap_began_;
  Instant rests_until_ = Instant::min();
};

}  // namespace weft::namenode
