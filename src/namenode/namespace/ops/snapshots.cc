#include "namenode/namespace/ops/snapshots.h"

#include <algorithm>

#include "common/local_time.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/namespace/tree.h"

namespace weft::namenode::ops {
namespace {

// Clients take a snapshot's id for a signed 32-bit number.
constexpr Era kMaxSnapshotsEver = INT32_MAX;

Result<void> RequireNotNested(const Rows& rows, const Path& path) {
  const auto nested = [&](std::string_view relation, const std::string& other) {
    return Fail(Code::kSnapshot,
                "Nested snapshottable directories not allowed: path={}, the {} {} is already a "
                "snapshottable directory.",
                path.Text(), relation, other);
  };
  if (const auto depth = SnapshottableDepth(path)) return nested("ancestor", path.Text(*depth));
  if (path.last().row.directory().snapshottable_within() == 0) return {};
  return ScanSnapshottables(rows, [&](const Path& other, const auto& /*state*/) -> Result<void> {
    if (std::ranges::count(other.inodes, path.last().id(), &Inode::id) == 0) return {};
    return nested("subdirectory", other.Text());
  });
}

Result<Path> ResolveOwnSnapshottable(Edit& edit, const std::string& text) {
  ASSIGN_OR_RETURN(Path path, Resolve(edit, text));
  if (edit.settings().permissions_enabled) {
    RETURN_IF_ERROR(RequireOwner(edit, path));
  }
  RETURN_IF_ERROR(RequireSnapshottable(path));
  return path;
}

Result<void> CheckSnapshotName(const Settings& settings, const Path& directory,
                               const std::string& name) {
  if (name.find('/') != std::string::npos || name == kSnapshotsName || name == kReservedName ||
      !CheckNewPath("/" + name)) {
    return Fail(Code::kInvalidPath, "Invalid path name Invalid snapshot name: {}", name);
  }
  return CheckNewName(settings, directory, name);
}

Result<void> RequireRoomForSnapshot(const Edit& edit, const proto::Snapshottable& state) {
  const auto full = [](std::string_view scope, std::uint64_t count, std::uint64_t limit) {
    return Fail(Code::kSnapshot,
                "Failed to create snapshot: there are already {} snapshot(s) and the {} snapshot "
                "limit is {}",
                count, scope, limit);
  };
  const Settings& settings = edit.settings();
  const proto::NamespaceCounters& counters = edit.counters();
  if (counters.era() >= kMaxSnapshotsEver) return full("lifetime", counters.era(), counters.era());
  if (counters.snapshots() >= settings.max_snapshots) {
    return full("file system", counters.snapshots(), settings.max_snapshots);
  }
  if (state.snapshots() >= settings.max_snapshots_per_directory) {
    return full("per directory", state.snapshots(), settings.max_snapshots_per_directory);
  }
  return {};
}

std::string DefaultSnapshotName(std::int64_t now) {
  const FileTime time{std::chrono::milliseconds(now)};
  return fmt::format("{}.{:03}", FormatTime(time, "s%Y%m%d-%H%M%S"), now % 1000);
}

void PutSnapshot(Edit& edit, InodeId directory, const proto::Snapshot& snapshot) {
  edit.Put(SnapshotNameKey(directory, snapshot.name()), snapshot);
  edit.Put(SnapshotOrderKey(directory, snapshot.id()), snapshot);
}

Result<proto::Snapshottable> StateOf(const Edit& edit, const Path& directory) {
  return edit.rows().Require<proto::Snapshottable>(SnapshottableKey(directory.last().id()),
                                                   Heat::kHot);
}

void CountSnapshot(Edit& edit, Path& directory, proto::Snapshottable state, int step) {
  const bool had_some = state.snapshots() > 0;
  state.set_snapshots(state.snapshots() + step);
  edit.Put(SnapshottableKey(directory.last().id()), state);
  edit.ChangeCounters().set_snapshots(edit.counters().snapshots() + step);
  directory.last().row.set_modified(edit.now());
  edit.Put(directory.last());
  if (had_some != (state.snapshots() > 0)) CountWithin(edit, directory, 0, step);
}

}  // namespace

Result<hadoop::Empty> AllowSnapshot(const hadoop::PathRequest& request, Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(Path path, ResolveThroughDirectories(edit, request.src()));
  RETURN_IF_ERROR(RequireDirectory(path));
  if (path.last().row.directory().snapshottable()) return hadoop::Empty();
  RETURN_IF_ERROR(RequireNotNested(edit.rows(), path));
  path.last().row.mutable_directory()->set_snapshottable(true);
  CountWithin(edit, path, 1, 0);
  edit.Put(SnapshottableKey(path.last().id()), proto::Snapshottable());
  return hadoop::Empty();
}

Result<hadoop::Empty> DisallowSnapshot(const hadoop::PathRequest& request, Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(Path path, ResolveThroughDirectories(edit, request.src()));
  RETURN_IF_ERROR(RequireDirectory(path));
  proto::Inode::Directory& directory = *path.last().row.mutable_directory();
  if (!directory.snapshottable()) return hadoop::Empty();
  if (directory.snapshotted_within() > 0) {
    return Fail(Code::kSnapshot,
                "The directory {} has snapshot(s). Please redo the operation after removing all "
                "the snapshots.",
                request.src());
  }
  directory.clear_snapshottable();
  CountWithin(edit, path, -1, 0);
  edit.Remove(SnapshottableKey(path.last().id()));
  return hadoop::Empty();
}

Result<hadoop::CreateSnapshotResponse> CreateSnapshot(const hadoop::SnapshotRequest& request,
                                                      Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolveOwnSnapshottable(edit, request.snapshot_root()));
  const std::string name =
      request.snapshot_name().empty() ? DefaultSnapshotName(edit.now()) : request.snapshot_name();
  RETURN_IF_ERROR(CheckSnapshotName(edit.settings(), path, name));
  ASSIGN_OR_RETURN(proto::Snapshottable state, StateOf(edit, path));
  RETURN_IF_ERROR(RequireRoomForSnapshot(edit, state));
  ASSIGN_OR_RETURN(const auto namesake, FindSnapshot(edit.rows(), path.last().id(), name));
  if (namesake) {
    return Fail(Code::kSnapshot,
                "Failed to add snapshot: there is already a snapshot with the same name \"{}\".",
                name);
  }

  proto::Snapshot snapshot;
  snapshot.set_id(edit.counters().era());
  snapshot.set_name(name);
  snapshot.set_modified(edit.now());
  snapshot.set_freezes_open_files(edit.settings().snapshots_freeze_open_files);
  PutSnapshot(edit, path.last().id(), snapshot);
  edit.ChangeCounters().set_era(snapshot.id() + 1);
  state.set_newest(snapshot.id());
  CountSnapshot(edit, path, std::move(state), 1);

  hadoop::CreateSnapshotResponse response;
  response.set_snapshot_path(SnapshotPathText(path, name));
  return response;
}

Result<hadoop::Empty> RenameSnapshot(const hadoop::RenameSnapshotRequest& request, Edit& edit) {
  const std::string& name = request.new_name();
  if (name.empty()) return Fail(Code::kIo, "The new snapshot name is null or empty.");
  ASSIGN_OR_RETURN(const Path path, ResolveOwnSnapshottable(edit, request.snapshot_root()));
  if (name.find('/') != std::string::npos) {
    return Fail(Code::kInvalidArgument, "Snapshot name cannot contain \"/\"");
  }
  RETURN_IF_ERROR(CheckNewName(edit.settings(), path, name));
  RETURN_IF_ERROR(CheckSnapshotName(edit.settings(), path, name));
  const InodeId directory = path.last().id();
  ASSIGN_OR_RETURN(auto snapshot, FindSnapshot(edit.rows(), directory, request.old_name()));
  if (!snapshot) {
    return Fail(Code::kSnapshot, "The snapshot {} does not exist for directory {}",
                request.old_name(), request.snapshot_root());
  }
  if (name == request.old_name()) return hadoop::Empty();
  ASSIGN_OR_RETURN(const auto namesake, FindSnapshot(edit.rows(), directory, name));
  if (namesake) {
    return Fail(Code::kSnapshot, "The snapshot {} already exists for directory {}", name,
                request.snapshot_root());
  }
  edit.Remove(SnapshotNameKey(directory, request.old_name()));
  snapshot->set_name(name);
  snapshot->set_modified(edit.now());
  PutSnapshot(edit, directory, *snapshot);
  return hadoop::Empty();
}

Result<hadoop::Empty> DeleteSnapshot(const hadoop::SnapshotRequest& request, Edit& edit) {
  const std::string& name = request.snapshot_name();
  if (name.empty()) return Fail(Code::kIo, "The snapshot name is null or empty.");
  ASSIGN_OR_RETURN(Path path, ResolveOwnSnapshottable(edit, request.snapshot_root()));
  const InodeId directory = path.last().id();
  ASSIGN_OR_RETURN(const auto snapshot, FindSnapshot(edit.rows(), directory, name));
  if (!snapshot) {
    return Fail(Code::kSnapshot,
                "Cannot delete snapshot {} from path {}: the snapshot does not exist.", name,
                path.Text());
  }
  edit.Remove(SnapshotNameKey(directory, name));
  edit.Remove(SnapshotOrderKey(directory, snapshot->id()));
  ASSIGN_OR_RETURN(proto::Snapshottable state, StateOf(edit, path));
  ASSIGN_OR_RETURN(const auto newest,
                   NewestSnapshotIn(edit.rows(), directory, {0, edit.counters().era()}));
  state.set_newest(newest ? newest->id() : 0);
  CountSnapshot(edit, path, std::move(state), -1);

  edit.ChangeCounters().set_deleted_snapshots(edit.counters().deleted_snapshots() + 1);
  proto::Garbage garbage;
  garbage.set_snapshot(snapshot->id());
  QueueGarbage(edit, garbage);
  RETURN_IF_ERROR(BeginReclaiming(edit));
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
