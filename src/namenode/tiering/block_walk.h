#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "namenode/fsck/walk.h"

namespace weft::namenode {

/// Visits the blocks at and below some paths, and those that only snapshots of them still hold,
/// each with the storage policy of its file. The namespace may change between slices.
class BlockWalk {
 public:
  using Visitor = std::function<Result<void>(const BlockRow&, std::uint32_t policy_id)>;

  /// A path that does not exist has no blocks.
  explicit BlockWalk(const std::vector<std::string>& tops) : tops_(tops.begin(), tops.end()) {}

  /// After a failure, the next slice tries the same again.
  Result<void> Slice(View& view, const Visitor& visit);
  bool ended() const { return !walk_ && tops_.empty(); }

 private:
  Result<void> AddSnapshots(const View& view, const Path& path, bool is_top);
  Result<void> VisitKept(const View& view, const Inode& file, const Visitor& visit);

  std::deque<std::string> tops_;
  std::optional<fsck::SlicedWalk> walk_;
  bool at_top_ = false;
  absl::flat_hash_set<std::int64_t> kept_;  // The latest that were met in snapshots.
};

}  // namespace weft::namenode
