#include "namenode/namespace/protected_directories.h"

#include <algorithm>

#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

Result<bool> LeadsToEntries(const Rows& rows, Inode from, std::span<const std::string> names) {
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const bool found, rows.Load(EntryKey(from.id(), name), Heat::kHot, from.row));
    if (!found) return false;
  }
  return from.has_children();
}

}  // namespace

Result<void> RequireUnprotected(const View& view, const Path& path) {
  if (!path.last().has_children()) return {};
  for (const std::vector<std::string>& names : view.settings().protected_directories) {
    const auto [rest, rest_of_path] = std::ranges::mismatch(names, path.names);
    const auto refuse = [&](std::string_view what) {
      return Fail(Code::kPermissionDenied, "Cannot delete/rename {} {}", what,
                  Path{.names = names}.Text());
    };
    if (rest_of_path == path.names.end()) {
      if (rest == names.end()) return refuse("non-empty protected directory");
      ASSIGN_OR_RETURN(const bool filled,
                       LeadsToEntries(view.rows(), path.last(), {rest, names.end()}));
      if (filled) return refuse("non-empty protected subdirectory");
    } else if (rest == names.end() && !names.empty() && view.settings().protects_subdirectories) {
      return refuse("subdirectory under protected subdirectory");
    }
  }
  return {};
}

}  // namespace weft::namenode
