#pragma once

#include <string>
#include <vector>

#include "namenode/namespace/view.h"

// The paths under /.reserved, which stand for others.
namespace weft::namenode {

/// Of the directories that are only shown. Java reads it as -1.
inline constexpr std::uint64_t kIdOfNoInode = UINT64_MAX;

inline bool IsReserved(const std::vector<std::string>& names) {
  return !names.empty() && names.front() == kReservedName;
}
inline bool IsReservedRoot(const Path& path) {
  return path.names.size() == 1 && IsReserved(path.names);
}
/// Whether the names start with `/.reserved/.inodes/ID`.
bool NamesInodeById(const std::vector<std::string>& names);

/// Replaces `/.reserved/.inodes/ID` by the path that the inode has now, and takes `/.reserved/raw`
/// away. Other reserved names are left, and lead nowhere. `path` has names but no inodes yet.
Result<void> ExpandReserved(const Rows& rows, Path& path);

/// What `/.reserved` lists.
std::vector<Inode> ReservedEntries(const View& view);

}  // namespace weft::namenode
