#pragma once

#include "namenode/namespace/acl.h"
#include "namenode/namespace/edit.h"

// Changes to the shape of the tree. Each keeps its Path argument in step with the edit; other
// copies of the inodes that it changes go stale.
namespace weft::namenode {

/// Fails unless something in `directory.last()` may have the name.
Result<void> CheckNewName(const Settings& settings, const Path& directory, const std::string& name);
/// Fails unless the directory that is to hold `path` exists.
Result<void> RequireParent(const Path& path);

/// Makes the next missing inode of `path`, of the kind that `row` has, for the caller.
Result<void> AddInode(Edit& edit, Path& path, proto::Inode row, const NewMode& mode);
Result<void> AddDirectory(Edit& edit, Path& path, const NewMode& mode);
/// Makes the directories that are missing above `path`, so that their owner can use them.
Result<void> AddAncestors(Edit& edit, Path& path, const NewMode& mode);

/// Deletes an existing path other than the root. A large file's blocks and a directory's children
/// are left for ReclaimSlice. Neither this nor Move takes a directory with snapshots within it.
Result<void> Unlink(Edit& edit, Path& path);

/// Moves an existing path to one that is neither above nor below it, and whose parent exists. What
/// is there is deleted.
Result<void> Move(Edit& edit, Path from, Path to);

/// Tells each of the path's directories of a change in how many at or below it are snapshottable,
/// and how many have snapshots.
void CountWithin(Edit& edit, Path& path, int snapshottable, int snapshotted);

/// For ReclaimSlice.
void QueueGarbage(Edit& edit, const proto::Garbage& garbage);
/// For an inode that is being deleted and has lost its entry: drops or queues all else of it.
Result<void> Discard(Edit& edit, const proto::Inode& inode);

/// Fails unless the caller may delete everything below `path`.
Result<void> RequireMayDeleteBelow(Edit& edit, const Path& path);

}  // namespace weft::namenode
