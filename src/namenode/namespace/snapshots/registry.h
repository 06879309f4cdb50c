#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "namenode/namespace/inode.h"
#include "namenode/namespace/snapshots/history_keys.h"
#include "namenode/store/rows.h"

// Which directories are snapshottable, and which snapshots they have.
namespace weft::namenode {

/// Visits those that have not been deleted, in no useful order.
Result<void> ScanSnapshottables(
    const Rows& rows, const std::function<Result<void>(Path&, const proto::Snapshottable&)>& visit);

/// By name, from the first above `after`, until `visit` returns false.
Result<void> ScanSnapshots(const Rows& rows, InodeId directory, std::string_view after,
                           const std::function<Result<bool>(const proto::Snapshot&)>& visit);

Result<std::optional<proto::Snapshot>> FindSnapshot(const Rows& rows, InodeId directory,
                                                    std::string_view name);
Result<std::optional<proto::Snapshot>> NewestSnapshotIn(const Rows& rows, InodeId directory,
                                                        Eras eras);

/// Such as /data/.snapshot/monday.
std::string SnapshotPathText(const Path& directory, std::string_view name);
/// Those of all snapshots of `directory.last()`.
Result<std::vector<std::string>> SnapshotRootsOf(const Rows& rows, const Path& directory);

/// Extends the inodes of `path`, whose last is the snapshot's directory, by `.snapshot` and the
/// snapshot's root. `shown` are the snapshot's rows.
Result<void> StepIntoSnapshot(const Rows& shown, const proto::Snapshot& snapshot, Path& path);
/// The same for a path that exists, names included.
Result<Path> SnapshotRoot(const Rows& shown, const proto::Snapshot& snapshot, Path directory);

/// Fails unless the path exists and is a directory.
Result<void> RequireDirectory(const Path& path);
/// The same, and unless snapshots are allowed there.
Result<void> RequireSnapshottable(const Path& path);
/// Fails if `path.last()` or a directory below it has snapshots.
Result<void> RequireNoSnapshotsWithin(const Rows& rows, const Path& path);
/// The depth of the snapshottable directory among the path's inodes, if there is one.
std::optional<std::size_t> SnapshottableDepth(const Path& path);

}  // namespace weft::namenode
