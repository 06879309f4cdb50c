#pragma once

#include <cstdint>
#include <string>

#include "namenode/namespace/view.h"

// Who may do what. The superuser passes all but RequireMayOpen. Messages are Hadoop's, which tools
// parse.
namespace weft::namenode {

/// Any combination of the rwx bits.
using Access = std::uint32_t;
inline constexpr Access kExecute = 1;
inline constexpr Access kWrite = 2;
inline constexpr Access kRead = 4;

/// Whether the checks below can fail at all.
inline bool IsRestricted(const View& view) {
  return view.settings().permissions_enabled && !view.caller().superuser;
}

Result<void> RequireSuperuser(const Settings& settings, const Caller& caller);
Result<void> RequireSuperuser(const View& view);
/// For the operations whose refusals Hadoop names.
Result<void> RequireSuperuser(const View& view, std::string_view operation);

/// On `path.inodes[depth]`.
Result<void> RequireAccess(const View& view, const Path& path, std::size_t depth, Access access);
/// On `path.last()`.
Result<void> RequireAccess(const View& view, const Path& path, Access access);

/// To make the path: write access to the nearest directory above it that exists.
Result<void> RequireMayAdd(const View& view, const Path& path);
/// To take the path out of its directory, minding the sticky bit.
Result<void> RequireMayRemove(const View& view, const Path& path);
/// To take the path's last inode out of a directory that is deleted with all in it.
Result<void> RequireMayEmpty(const View& view, const Path& path);

/// To read a file's bytes, which an attribute may deny even to the superuser.
Result<void> RequireMayOpen(const View& view, const Path& path);

/// As in Hadoop, this holds even with `dfs.permissions.enabled` off. A missing path is kNotFound.
Result<void> RequireOwner(const View& view, const Path& path);

/// Refuses the name of a user, group, client or the like that is too long to keep in a row.
Result<void> CheckNameLength(std::string_view kind, std::string_view name);

}  // namespace weft::namenode
