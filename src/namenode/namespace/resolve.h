#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "namenode/namespace/view.h"

// From names and ids to inodes.
namespace weft::namenode {

/// Follows a path as far as it exists, checking that the caller may pass each directory. A file in
/// the way is kPermissionDenied, as in Hadoop. If the path leads into a snapshot, the view then
/// shows that snapshot's rows, and an edit fails with kReadOnly.
Result<Path> Resolve(View& view, std::string_view text, Heat last = Heat::kOrdinary);

/// As Resolve, but a file in the way is kNotDirectory.
Result<Path> ResolveThroughDirectories(View& view, std::string_view text);
/// As Resolve, but a missing path is kNotFound.
Result<Path> ResolveExisting(View& view, std::string_view text);
/// As ResolveExisting, but so is a directory.
Result<Path> ResolveFile(View& view, std::string_view text);

/// Whether the path is a directory's `.snapshot`, which has no inode and so does not exist.
inline bool IsSnapshotList(const Path& path) {
  return !path.exists() && path.names.back() == kSnapshotsName;
}

/// And whether that directory has one to show.
inline bool ListsSnapshots(const Path& path) {
  return IsSnapshotList(path) && path.has_parent() && path.last().row.directory().snapshottable();
}

/// Fails unless a path of this form may be made.
Result<void> CheckNewPath(std::string_view text);
/// For a path that may be about to be made: its form is checked strictly, and a file in the way is
/// kNotDirectory.
Result<Path> ResolveNew(View& view, std::string_view text);

/// Nothing if the inode, or a directory above it, has been deleted. Checks no permissions.
Result<std::optional<Path>> ResolveId(View& view, InodeId id);

/// Visits a directory's children in order, from the first name above `after`, until `visit`
/// returns false.
Result<void> ScanChildren(const Rows& rows, InodeId parent, std::string_view after,
                          const std::function<Result<bool>(Inode&)>& visit);

/// Visits everything below `path`, each directory before its children. It reads a slice at a time,
/// so its memory grows only with the depth.
Result<void> WalkBelow(const Rows& rows, Path path,
                       const std::function<Result<void>(const Path&)>& visit);

}  // namespace weft::namenode
