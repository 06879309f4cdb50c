#pragma once

#include <optional>

#include "namenode/namespace/inode.h"
#include "namenode/store/rows.h"

// From an inode's id up to its path. Nothing here checks permissions.
namespace weft::namenode {

/// With room for `depth` inodes below the root.
Result<Path> RootPath(const Rows& rows, std::size_t depth = 0);

/// `top`, which exists, extended down to the inode. Nothing unless the inode is `top.last()` or its
/// links lead there.
Result<std::optional<Path>> PathBelow(const Rows& rows, Path top, InodeId id);

/// Nothing if the inode, or a directory above it, has been deleted.
Result<std::optional<Path>> PathOf(const Rows& rows, InodeId id);

}  // namespace weft::namenode
