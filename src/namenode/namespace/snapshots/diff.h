#pragma once

#include <memory>
#include <optional>

#include "hadoop/snapshots.pb.h"
#include "namenode/namespace/snapshots/history_keys.h"
#include "namenode/namespace/view.h"

namespace weft::namenode {

/// A directory as a snapshot has it, or as it is now.
class DiffSide {
 public:
  /// `scope` is the directory's present path, and `scope.inodes[root_depth]` the snapshot's.
  static Result<DiffSide> Open(const View& view, const Path& scope, std::size_t root_depth,
                               const std::optional<proto::Snapshot>& snapshot);

  const Rows& rows() const { return past_ ? *past_ : view_.present(); }
  Era era() const { return era_; }

  /// Nothing unless the inode is the directory or below it. Fails unless the caller may read every
  /// directory on the way.
  Result<std::optional<Path>> Find(InodeId id) const;
  /// Of an inode that Find gave: whether this side could come to show more of it than at first.
  Result<bool> HadGrowingBlock(const Inode& inode) const;
  /// Of a path that Find gave, from the directory on.
  std::string RelativeText(const Path& path) const;
  std::size_t depth() const { return top_->names.size(); }

 private:
  explicit DiffSide(const View& view) : view_(view) {}

  const View& view_;
  std::unique_ptr<Rows> past_;
  Era era_ = UINT64_MAX;
  bool freezes_open_files_ = false;
  std::optional<Path> top_;  // Absent if the snapshot lacks the directory.
};

/// Up to `limit` entries of what changed between the two, from `cursor` on. It costs the changes
/// that were made meanwhile, and a listing of each directory among them.
Result<hadoop::SnapshotDiffListing> ListChanges(const View& view, const DiffSide& earlier,
                                                const DiffSide& later, std::string_view cursor,
                                                int limit);

}  // namespace weft::namenode
