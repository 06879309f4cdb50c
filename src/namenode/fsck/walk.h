#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "namenode/namespace/view.h"

namespace weft::namenode::fsck {

/// Visits a path and all below it, each directory before its children. Between slices it keeps
/// only the names of the last path visited, so the namespace may change in any way meanwhile.
class SlicedWalk {
 public:
  /// Returns whether the slice may go on.
  using Visitor = std::function<Result<bool>(const Path&)>;
  /// The names, below the top, of the last path visited. Absent before the top itself.
  using Position = std::optional<std::vector<std::string>>;

  explicit SlicedWalk(std::string top, Position position = {})
      : top_(std::move(top)), position_(std::move(position)) {}

  /// Takes in about a thousand inodes and blocks, and never part of a file. It fails at the first
  /// path that the caller may not read. A top that does not exist ends the walk.
  Result<void> Slice(View& view, const Visitor& visit);

  bool ended() const { return ended_; }
  const Position& position() const { return position_; }

 private:
  const std::string top_;
  Position position_;
  bool ended_ = false;
};

/// A SlicedWalk and then, if asked, one through each snapshot of the directories that it met.
class TreeWalk {
 public:
  TreeWalk(std::string top, bool with_snapshots)
      : walk_(std::in_place, std::move(top)), with_snapshots_(with_snapshots) {}

  Result<void> Slice(View& view, const SlicedWalk::Visitor& visit);
  bool ended() const { return walk_->ended(); }

 private:
  std::optional<SlicedWalk> walk_;
  const bool with_snapshots_;
  std::deque<std::string> snapshots_;
};

}  // namespace weft::namenode::fsck
