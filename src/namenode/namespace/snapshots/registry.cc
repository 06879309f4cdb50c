#include "namenode/namespace/snapshots/registry.h"

#include <algorithm>

#include "namenode/namespace/ancestry.h"

namespace weft::namenode {

Result<void> ScanSnapshottables(
    const Rows& rows,
    const std::function<Result<void>(Path&, const proto::Snapshottable&)>& visit) {
  const std::string table = TableKey(Table::kSnapshottables);
  return rows.Scan(table, table, [&](std::string_view key, std::string_view row) -> Result<bool> {
    proto::Snapshottable state;
    RETURN_IF_ERROR(Rows::Parse(key, row, state));
    ASSIGN_OR_RETURN(std::optional<Path> path, PathOf(rows, InodeId(NumberInKey(key))));
    if (path) RETURN_IF_ERROR(visit(*path, state));
    return true;
  });
}

Result<void> ScanSnapshots(const Rows& rows, InodeId directory, std::string_view after,
                           const std::function<Result<bool>(const proto::Snapshot&)>& visit) {
  return rows.Scan(SnapshotNameKey(directory), KeyAfter(SnapshotNameKey(directory, after)),
                   [&](std::string_view key, std::string_view row) -> Result<bool> {
                     proto::Snapshot snapshot;
                     RETURN_IF_ERROR(Rows::Parse(key, row, snapshot));
                     return visit(snapshot);
                   });
}

Result<std::optional<proto::Snapshot>> FindSnapshot(const Rows& rows, InodeId directory,
                                                    std::string_view name) {
  return rows.Find<proto::Snapshot>(SnapshotNameKey(directory, name), Heat::kHot);
}

Result<std::optional<proto::Snapshot>> NewestSnapshotIn(const Rows& rows, InodeId directory,
                                                        Eras eras) {
  std::optional<proto::Snapshot> found;
  if (eras.empty()) return found;
  RETURN_IF_ERROR(rows.Scan(NumberedKey(Table::kSnapshotOrder, directory.value()),
                            SnapshotOrderKey(directory, eras.until - 1),
                            [&](std::string_view key, std::string_view row) -> Result<bool> {
                              RETURN_IF_ERROR(Rows::Parse(key, row, found.emplace()));
                              return false;
                            }));
  if (found && !eras.contains(found->id())) found.reset();
  return found;
}

std::string SnapshotPathText(const Path& directory, std::string_view name) {
  return fmt::format("{}/{}/{}", directory.is_root() ? "" : directory.Text(), kSnapshotsName, name);
}

Result<std::vector<std::string>> SnapshotRootsOf(const Rows& rows, const Path& directory) {
  std::vector<std::string> roots;
  if (!directory.last().row.directory().snapshottable()) return roots;
  RETURN_IF_ERROR(ScanSnapshots(rows, directory.last().id(), "", [&](const proto::Snapshot& one) {
    roots.push_back(SnapshotPathText(directory, one.name()));
    return Result<bool>(true);
  }));
  return roots;
}

// A directory with snapshots cannot be moved, so its row has the key that it had then.
Result<void> StepIntoSnapshot(const Rows& shown, const proto::Snapshot& snapshot, Path& path) {
  Inode& directory = path.last();
  Inode root{.parent = directory.id(), .name = snapshot.name()};
  ASSIGN_OR_RETURN(root.row, shown.Require<proto::Inode>(EntryKey(directory.parent, directory.name),
                                                         Heat::kHot));
  root.row.set_modified(snapshot.modified());
  // The snapshot inherits none of the policies that its directory has been given since.
  directory.row.clear_storage_policy_id();
  directory.row.mutable_directory()->clear_ec_policy_id();
  Inode list{.parent = directory.id(), .name = std::string(kSnapshotsName), .row = directory.row};
  path.inodes.push_back(std::move(list));
  path.inodes.push_back(std::move(root));
  path.in_snapshot = true;
  return {};
}

Result<Path> SnapshotRoot(const Rows& shown, const proto::Snapshot& snapshot, Path directory) {
  RETURN_IF_ERROR(StepIntoSnapshot(shown, snapshot, directory));
  directory.names.emplace_back(kSnapshotsName);
  directory.names.push_back(snapshot.name());
  return directory;
}

Result<void> RequireDirectory(const Path& path) {
  if (!path.exists()) return Fail(Code::kNotFound, "Directory does not exist: {}", path.Text());
  if (path.last().is_directory()) return {};
  return Fail(Code::kIsFile, "`{}': Is not a directory", path.Text());
}

Result<void> RequireSnapshottable(const Path& path) {
  RETURN_IF_ERROR(RequireDirectory(path));
  if (path.last().row.directory().snapshottable()) return {};
  return Fail(Code::kSnapshot, "Directory is not a snapshottable directory: {}", path.Text());
}

Result<void> RequireNoSnapshotsWithin(const Rows& rows, const Path& path) {
  const Inode& top = path.last();
  if (top.row.directory().snapshotted_within() == 0) return {};
  std::string found;
  RETURN_IF_ERROR(
      ScanSnapshottables(rows, [&](const Path& other, const proto::Snapshottable& state) {
        if (state.snapshots() > 0 && std::ranges::count(other.inodes, top.id(), &Inode::id) > 0) {
          found = other.Text();
        }
        return Result<void>();
      }));
  return Fail(Code::kSnapshot,
              "The directory {0} cannot be deleted since {0} is snapshottable and already has "
              "snapshots",
              found);
}

std::optional<std::size_t> SnapshottableDepth(const Path& path) {
  for (std::size_t depth = 0; depth < path.inodes.size(); ++depth) {
    if (path.inodes[depth].row.directory().snapshottable()) return depth;
  }
  return std::nullopt;
}

}  // namespace weft::namenode
