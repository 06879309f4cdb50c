#include <algorithm>

#include "namenode/namespace/ops/snapshots.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/past_rows.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/namespace/status.h"

namespace weft::namenode::ops {

Result<hadoop::GetSnapshottableDirListingResponse> GetSnapshottableDirListing(
    const hadoop::Empty& /*request*/, View& view) {
  hadoop::GetSnapshottableDirListingResponse response;
  const auto add = [&](const Path& path, const proto::Snapshottable& state) -> Result<void> {
    auto& listing = *response.mutable_listing();
    const Inode& inode = path.last();
    if (!view.caller().superuser && inode.row.owner() != view.caller().user) return {};
    hadoop::SnapshottableDirectoryStatus& entry = *listing.add_directories();
    RETURN_IF_ERROR(Describe(view, inode, {}, false, *entry.mutable_dir_status()));
    entry.mutable_dir_status()->set_path(inode.name);
    entry.set_snapshot_number(state.snapshots());
    entry.set_snapshot_quota(view.settings().max_snapshots_per_directory);
    entry.set_parent_fullpath(path.is_root() ? "" : path.Text(path.names.size() - 1));
    return {};
  };
  RETURN_IF_ERROR(ScanSnapshottables(view.rows(), add));
  if (!response.has_listing()) return response;
  auto& directories = *response.mutable_listing()->mutable_directories();
  std::sort(directories.pointer_begin(), directories.pointer_end(), [](auto* one, auto* other) {
    return std::tie(one->parent_fullpath(), one->dir_status().path()) <
           std::tie(other->parent_fullpath(), other->dir_status().path());
  });
  return response;
}

Result<hadoop::GetSnapshotListingResponse> GetSnapshotListing(const hadoop::PathRequest& request,
                                                              View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveThroughDirectories(view, request.src()));
  if (path.exists()) RETURN_IF_ERROR(RequireAccess(view, path, kRead));
  RETURN_IF_ERROR(RequireSnapshottable(path));
  hadoop::GetSnapshotListingResponse response;
  auto& listing = *response.mutable_listing();
  const auto add = [&](const proto::Snapshot& snapshot) -> Result<bool> {
    ASSIGN_OR_RETURN(const Path root,
                     SnapshotRoot(SnapshotRows(view.rows(), snapshot), snapshot, path));
    hadoop::SnapshotStatus& entry = *listing.add_snapshots();
    RETURN_IF_ERROR(Describe(view, root.last(), {}, false, *entry.mutable_dir_status()));
    entry.mutable_dir_status()->set_path(snapshot.name());
    entry.set_snapshot_id(static_cast<std::uint32_t>(snapshot.id()));
    entry.set_parent_fullpath(path.Text());
    entry.set_is_deleted(false);
    return true;
  };
  RETURN_IF_ERROR(ScanSnapshots(view.rows(), path.last().id(), "", add));
  return response;
}

}  // namespace weft::namenode::ops
