#include "namenode/namespace/tree.h"

#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/namespace/writers.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// A file with more has them removed in the background, to keep edits small.
constexpr std::uint64_t kMaxBlocksRemovedAtOnce = 16;

void CountInode(Edit& edit, int step) {
  proto::NamespaceCounters& counters = edit.ChangeCounters();
  counters.set_inodes(counters.inodes() + step);
}

void CountChild(Edit& edit, Inode& directory, int step) {
  auto& details = *directory.row.mutable_directory();
  details.set_children(details.children() + step);
  directory.row.set_modified(edit.now());
  edit.Put(directory);
}

Result<void> CheckRoomFor(const Settings& settings, const Path& path, const std::string& name) {
  RETURN_IF_ERROR(CheckNewName(settings, path, name));
  const std::size_t depth = path.inodes.size() - 1;
  if (depth == 0 && name == kReservedName) {
    return Fail(Code::kInvalidArgument, "File name \"{}\" is reserved and cannot be created.",
                name);
  }
  const std::uint32_t items = path.last().row.directory().children();
  if (items >= settings.max_directory_items) {
    return Fail(Code::kDirectoryFull,
                "The directory item limit of {} is exceeded: limit={} items={}", path.Text(depth),
                settings.max_directory_items, items);
  }
  return {};
}

// Gives `row` the first name of `path` that is missing.
Result<void> Attach(Edit& edit, Path& path, proto::Inode row) {
  const std::string& name = path.names[path.inodes.size() - 1];
  RETURN_IF_ERROR(CheckRoomFor(edit.settings(), path, name));
  CountChild(edit, path.last(), 1);
  CountWithin(edit, path, static_cast<int>(row.directory().snapshottable_within()), 0);

  Inode inode{.parent = path.last().id(), .name = name, .row = std::move(row)};
  proto::InodeLink link;
  link.set_parent(inode.parent.value());
  link.set_name(name);
  edit.Put(LinkKey(inode.id()), link);
  edit.Put(inode);
  path.inodes.push_back(std::move(inode));
  return {};
}

Result<proto::Inode> Detach(Edit& edit, Path& path) {
  RETURN_IF_ERROR(RequireNoSnapshotsWithin(edit.rows(), path));
  Inode inode = std::move(path.last());
  path.inodes.pop_back();
  edit.Remove(EntryKey(inode.parent, inode.name));
  CountChild(edit, path.last(), -1);
  CountWithin(edit, path, -static_cast<int>(inode.row.directory().snapshottable_within()), 0);
  return std::move(inode.row);
}

}  // namespace

Result<void> CheckNewName(const Settings& settings, const Path& directory,
                          const std::string& name) {
  if (name == kSnapshotsName) {
    return Fail(Code::kInvalidArgument, "\"{}\" is a reserved name.", name);
  }
  if (settings.max_name_bytes == 0 || name.size() <= settings.max_name_bytes) return {};
  return Fail(Code::kNameTooLong,
              "The maximum path component name limit of {} in directory {} is exceeded: limit={} "
              "length={}",
              name, directory.Text(directory.inodes.size() - 1), settings.max_name_bytes,
              name.size());
}

void CountWithin(Edit& edit, Path& path, int snapshottable, int snapshotted) {
  if (snapshottable == 0 && snapshotted == 0) return;
  for (Inode& inode : path.inodes) {
    proto::Inode::Directory& directory = *inode.row.mutable_directory();
    directory.set_snapshottable_within(directory.snapshottable_within() + snapshottable);
    directory.set_snapshotted_within(directory.snapshotted_within() + snapshotted);
    edit.Put(inode);
  }
}

Result<void> RequireParent(const Path& path) {
  if (path.has_parent()) return {};
  return Fail(Code::kNotFound, "Parent directory doesn't exist: {}",
              path.Text(path.names.size() - 1));
}

Result<void> AddInode(Edit& edit, Path& path, proto::Inode row, const NewMode& mode) {
  RETURN_IF_ERROR(CheckNameLength("user", edit.caller().user));
  row.set_id(edit.counters().last_inode_id() + 1);
  edit.ChangeCounters().set_last_inode_id(row.id());
  CountInode(edit, 1);
  row.set_owner(edit.caller().user);
  row.set_group(path.last().row.group());
  SetFirstPermissions(edit.settings(), path.last().row, mode, row);
  row.set_modified(edit.now());
  return Attach(edit, path, std::move(row));
}

Result<void> AddDirectory(Edit& edit, Path& path, const NewMode& mode) {
  proto::Inode row;
  row.mutable_directory();
  RETURN_IF_ERROR(AddInode(edit, path, std::move(row), mode));
  TellCreated(edit, path);
  return {};
}

Result<void> AddAncestors(Edit& edit, Path& path, const NewMode& mode) {
  constexpr std::uint32_t kOwnerMayAdd = 0300;
  while (!path.has_parent()) {
    RETURN_IF_ERROR(
        AddDirectory(edit, path, {(mode.masked & ~kStickyBit) | kOwnerMayAdd, mode.unmasked}));
  }
  return {};
}

Result<void> Unlink(Edit& edit, Path& path) {
  ASSIGN_OR_RETURN(const proto::Inode row, Detach(edit, path));
  return Discard(edit, row);
}

Result<void> Move(Edit& edit, Path from, Path to) {
  TellRenamed(edit, from, to);
  ASSIGN_OR_RETURN(proto::Inode row, Detach(edit, from));
  // The directories that the two share may have changed.
  for (std::size_t i = 0; i < std::min(from.inodes.size(), to.inodes.size()); ++i) {
    if (from.inodes[i].id() == to.inodes[i].id()) to.inodes[i] = std::move(from.inodes[i]);
  }
  if (to.exists()) RETURN_IF_ERROR(Unlink(edit, to));
  if (row.directory().snapshottable_within() > 0 && SnapshottableDepth(to)) {
    return Fail(Code::kSnapshot,
                "Unable to rename because {} has snapshottable descendant directories and {} is a "
                "descent of a snapshottable directory, and HDFS does not support nested "
                "snapshottable directory.",
                from.Text(), to.Text(to.names.size() - 1));
  }
  return Attach(edit, to, std::move(row));
}

void QueueGarbage(Edit& edit, const proto::Garbage& garbage) {
  const std::uint64_t number = edit.counters().garbage_end();
  edit.ChangeCounters().set_garbage_end(number + 1);
  edit.Put(GarbageKey(number), garbage);
}

Result<void> Discard(Edit& edit, const proto::Inode& inode) {
  const InodeId id(inode.id());
  edit.Remove(LinkKey(id));
  if (inode.has_xattrs()) edit.Remove(XattrsKey(id));
  if (inode.directory().has_quota()) edit.Remove(QuotaUsageKey(id));
  if (inode.directory().snapshottable()) edit.Remove(SnapshottableKey(id));
  CountInode(edit, -1);
  proto::Garbage garbage;
  proto::Inode& remains = *garbage.mutable_inode() = inode;
  if (remains.file().has_writer()) ReleaseLease(edit, remains);

  if (remains.directory().children() > 0 || remains.file().blocks() > kMaxBlocksRemovedAtOnce) {
    QueueGarbage(edit, garbage);
    return {};
  }
  while (remains.file().blocks() > 0) RETURN_IF_ERROR(RemoveLastBlock(edit, remains));
  return {};
}

Result<void> RequireMayDeleteBelow(Edit& edit, const Path& path) {
  if (!IsRestricted(edit) || !path.last().has_children()) return {};
  return edit.Check({.root = path.last().id(), .run = [path](View& view) {
                       return WalkBelow(view.rows(), path, [&](const Path& below) {
                         return RequireMayEmpty(view, below);
                       });
                     }});
}

}  // namespace weft::namenode
