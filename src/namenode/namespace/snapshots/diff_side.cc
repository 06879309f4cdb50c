#include <fmt/ranges.h>

#include "namenode/namespace/ancestry.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/snapshots/diff.h"
#include "namenode/namespace/snapshots/past_rows.h"
#include "namenode/namespace/snapshots/registry.h"

namespace weft::namenode {

Result<DiffSide> DiffSide::Open(const View& view, const Path& scope, std::size_t root_depth,
                                const std::optional<proto::Snapshot>& snapshot) {
  DiffSide side(view);
  side.top_ = scope;
  if (snapshot) {
    side.past_ = std::make_unique<SnapshotRows>(view.present(), *snapshot);
    side.era_ = snapshot->id();
    side.top_->names.resize(root_depth);
    side.top_->inodes.resize(root_depth + 1);
    ASSIGN_OR_RETURN(Path root, SnapshotRoot(side.rows(), *snapshot, *std::move(side.top_)));
    ASSIGN_OR_RETURN(side.top_, PathBelow(side.rows(), std::move(root), scope.last().id()));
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

std::string DiffSide::RelativeText(const Path& path) const {
  return fmt::to_string(fmt::join(std::span(path.names).subspan(depth()), "/"));
}

}  // namespace weft::namenode
