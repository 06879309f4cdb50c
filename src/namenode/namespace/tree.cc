#include "namenode/namespace/tree.h"

#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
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
  if (name == ".snapshot") return Fail(Code::kInvalidArgument, "\"{}\" is a reserved name.", name);
  const std::size_t depth = path.inodes.size() - 1;
  if (settings.max_name_bytes != 0 && name.size() > settings.max_name_bytes) {
    return Fail(Code::kIo,
                "The maximum path component name limit of {} in directory {} is exceeded: "
                "limit={} length={}",
                name, path.Text(depth), settings.max_name_bytes, name.size());
  }
  const std::uint32_t items = path.last().row.directory().children();
  if (items >= settings.max_directory_items) {
    return Fail(Code::kIo, "The directory item limit of {} is exceeded: limit={} items={}",
                path.Text(depth), settings.max_directory_items, items);
  }
  return {};
}

// Gives `row` the first name of `path` that is missing.
Result<void> Attach(Edit& edit, Path& path, proto::Inode row) {
  const std::string& name = path.names[path.inodes.size() - 1];
  RETURN_IF_ERROR(CheckRoomFor(edit.settings(), path, name));
  CountChild(edit, path.last(), 1);

  Inode inode{.parent = path.last().id(), .name = name, .row = std::move(row)};
  proto::InodeLink link;
  link.set_parent(inode.parent.value());
  link.set_name(name);
  edit.Put(LinkKey(inode.id()), link);
  edit.Put(inode);
  path.inodes.push_back(std::move(inode));
  return {};
}

proto::Inode Detach(Edit& edit, Path& path) {
  Inode inode = std::move(path.last());
  path.inodes.pop_back();
  edit.Remove(EntryKey(inode.parent, inode.name));
  CountChild(edit, path.last(), -1);
  return std::move(inode.row);
}

}  // namespace

Result<void> RequireParent(const Path& path) {
  if (path.has_parent()) return {};
  return Fail(Code::kNotFound, "Parent directory doesn't exist: {}",
              path.Text(path.names.size() - 1));
}

Result<void> AddInode(Edit& edit, Path& path, proto::Inode row, std::uint32_t mode) {
  RETURN_IF_ERROR(CheckNameLength("user", edit.caller().user));
  row.set_id(edit.counters().last_inode_id() + 1);
  edit.ChangeCounters().set_last_inode_id(row.id());
  CountInode(edit, 1);
  row.set_owner(edit.caller().user);
  row.set_group(path.last().row.group());
  row.set_mode(mode & kModeBits);
  row.set_modified(edit.now());
  return Attach(edit, path, std::move(row));
}

Result<void> AddDirectory(Edit& edit, Path& path, std::uint32_t mode) {
  proto::Inode row;
  row.mutable_directory();
  return AddInode(edit, path, std::move(row), mode);
}

Result<void> AddAncestors(Edit& edit, Path& path, std::uint32_t mode) {
  constexpr std::uint32_t kOwnerMayAdd = 0300;
  while (!path.has_parent()) {
    RETURN_IF_ERROR(AddDirectory(edit, path, (mode & ~kStickyBit) | kOwnerMayAdd));
  }
  return {};
}

Result<void> Unlink(Edit& edit, Path& path) { return Discard(edit, Detach(edit, path)); }

Result<void> Move(Edit& edit, Path from, Path to) {
  const bool same_directory = from.parent().id() == to.parent().id();
  proto::Inode row = Detach(edit, from);
  if (same_directory) to.inodes[to.names.size() - 1] = from.last();
  if (to.exists()) RETURN_IF_ERROR(Unlink(edit, to));
  return Attach(edit, to, std::move(row));
}

Result<void> Discard(Edit& edit, const proto::Inode& inode) {
  edit.Remove(LinkKey(InodeId(inode.id())));
  CountInode(edit, -1);
  proto::Garbage garbage;
  proto::Inode& remains = *garbage.mutable_inode() = inode;
  if (remains.file().has_writer()) ReleaseLease(edit, remains);

  if (remains.directory().children() > 0 || remains.file().blocks() > kMaxBlocksRemovedAtOnce) {
    const std::uint64_t number = edit.counters().garbage_end();
    edit.ChangeCounters().set_garbage_end(number + 1);
    edit.Put(GarbageKey(number), garbage);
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
