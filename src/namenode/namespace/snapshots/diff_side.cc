#include <fmt/ranges.h>

#include "namenode/namespace/ancestry.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/snapshots/diff.h"
#include "namenode/namespace/snapshots/past_rows.h"
#include "namenode/namespace/snapshots/registry.h"

namespace weft::namenode {
namespace {

Result<std::optional<InodeId>> IdBelow(const Rows& rows, InodeId id,
                                       std::span<const std::string> names) {
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const auto inode, rows.Find<proto::Inode>(EntryKey(id, name)));
    if (!inode) return std::nullopt;
    id = InodeId(inode->id());
  }
  return id;
}

}  // namespace

Result<DiffSide> DiffSide::Open(const View& view, const Path& scope, std::size_t root_depth,
                                const std::optional<proto::Snapshot>& snapshot) {
  DiffSide side(view);
  side.top_ = scope;
  if (snapshot) {
    side.past_ = std::make_unique<SnapshotRows>(view.present(), *snapshot);
    side.era_ = snapshot->id();
    side.freezes_open_files_ = snapshot->freezes_open_files();
    side.top_->names.resize(root_depth);
    side.top_->inodes.resize(root_depth + 1);
    ASSIGN_OR_RETURN(Path root, SnapshotRoot(side.rows(), *snapshot, *std::move(side.top_)));
    const std::size_t first_in_snapshot = root.names.size();
    const auto names = std::span(scope.names).subspan(root_depth);
    ASSIGN_OR_RETURN(const auto namesake, IdBelow(side.rows(), root.last().id(), names));
    ASSIGN_OR_RETURN(side.top_, PathBelow(side.rows(), std::move(root), scope.last().id()));
    for (std::size_t at = first_in_snapshot; side.top_ && at < side.depth(); ++at) {
      RETURN_IF_ERROR(RequireAccess(view, *side.top_, at, kExecute));
    }
    // Whoever copied the path from that snapshot would take "no change" for an up-to-date copy.
    if (namesake && *namesake != scope.last().id()) {
      return Fail(Code::kSnapshot, "{} has been replaced since snapshot {}; compare {} instead",
                  scope.Text(), snapshot->name(), scope.Text(root_depth));
    }
  }
  if (side.top_) RETURN_IF_ERROR(RequireAccess(view, *side.top_, kRead));
  return side;
}

Result<std::optional<Path>> DiffSide::Find(InodeId id) const {
  if (!top_) return std::nullopt;
  ASSIGN_OR_RETURN(std::optional<Path> path, PathBelow(rows(), *top_, id));
  if (!path) return path;
  for (std::size_t at = depth() + 1; at < path->inodes.size(); ++at) {
    if (path->inodes[at].is_directory()) RETURN_IF_ERROR(RequireAccess(view_, *path, at, kRead));
  }
  return path;
}

Result<bool> DiffSide::HadGrowingBlock(const Inode& inode) const {
  if (inode.is_directory() || freezes_open_files_) return false;
  // A snapshot's readers see the file as closed once that block has ended.
  const PastRows as_it_was(view_.present(), era_);
  ASSIGN_OR_RETURN(const auto row,
                   as_it_was.Require<proto::Inode>(EntryKey(inode.parent, inode.name)));
  return row.file().has_open_block_bytes() && !row.file().writer().truncating();
}

std::string DiffSide::RelativeText(const Path& path) const {
  return fmt::to_string(fmt::join(std::span(path.names).subspan(depth()), "/"));
}

}  // namespace weft::namenode
