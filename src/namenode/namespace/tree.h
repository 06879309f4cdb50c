#pragma once

#include <cstdint>

#include "namenode/namespace/edit.h"

// Changes to the shape of the tree. Each keeps its Path argument in step with the edit; other
// copies of the inodes that it changes go stale.
namespace weft::namenode {

/// Fails unless the directory that is to hold `path` exists.
Result<void> RequireParent(const Path& path);

/// Makes the next missing inode of `path`, of the kind that `row` has, for the caller.
Result<void> AddInode(Edit& edit, Path& path, proto::Inode row, std::uint32_t mode);
Result<void> AddDirectory(Edit& edit, Path& path, std::uint32_t mode);
/// Makes the directories that are missing above `path`, so that their owner can use them.
Result<void> AddAncestors(Edit& edit, Path& path, std::uint32_t mode);

/// Deletes an existing path other than the root. A large file's blocks and a directory's children
/// are left for ReclaimSlice.
Result<void> Unlink(Edit& edit, Path& path);

/// Moves an existing path to one that is neither above nor below it, and whose parent exists. What
/// is there is deleted.
Result<void> Move(Edit& edit, Path from, Path to);

/// For an inode that is being deleted and has lost its entry: drops or queues all else of it.
Result<void> Discard(Edit& edit, const proto::Inode& inode);

/// Fails unless the caller may delete everything below `path`.
Result<void> RequireMayDeleteBelow(Edit& edit, const Path& path);

}  // namespace weft::namenode
