#include "namenode/namespace/resolve.h"

#include <absl/strings/str_split.h>

#include <boost/locale/utf.hpp>

#include "namenode/namespace/ancestry.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/reserved.h"
#include "namenode/namespace/snapshots/past_rows.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// Hadoop's limits.
constexpr std::size_t kMaxPathCharacters = 8000;
constexpr std::size_t kMaxPathDepth = 1000;
// Renames can make paths longer than one that may be created, and those must stay reachable.
constexpr std::size_t kMaxLookupBytes = 1 << 20;

// Nothing unless the text is UTF-8.
std::optional<std::size_t> CountCharacters(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::size_t count = 0;
  for (const char* at = text.begin(); at != text.end(); ++count) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) return {};
  }
  return count;
}

Result<std::vector<std::string>> SplitPath(std::string_view text) {
  if (text.size() > kMaxLookupBytes) {
    return Fail(Code::kInvalidPath, "Pathname too long: it has {} bytes", text.size());
  }
  if (!text.starts_with('/')) {
    return Fail(Code::kInvalidPath, "Invalid path name '{}': it must be absolute", text);
  }
  std::vector<std::string> names =
      absl::StrSplit(absl::string_view(text.data(), text.size()), '/', absl::SkipEmpty());
  return names;
}

Result<void> CheckNewNames(std::string_view text, const std::vector<std::string>& names) {
  const auto invalid = [&](std::string_view why) {
    return Fail(Code::kInvalidPath, "Invalid path name {}: {}", text, why);
  };
  const std::optional<std::size_t> characters = CountCharacters(text);
  if (!characters) return Fail(Code::kInvalidPath, "Invalid path name: it is not UTF-8");
  if (*characters > kMaxPathCharacters || names.size() > kMaxPathDepth) {
    return Fail(Code::kInvalidPath, "Pathname too long. Limit {} characters, {} levels.",
                kMaxPathCharacters, kMaxPathDepth);
  }
  if (text.find("//") != std::string_view::npos) return invalid("a name is empty");
  if (text.find(':') != std::string_view::npos) return invalid("a name holds a colon");
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool goes_up_from_id = i == 3 && NamesInodeById(names);
    if (names[i] == "." || (names[i] == ".." && !goes_up_from_id)) {
      return invalid("a name is . or ..");
    }
  }
  return {};
}

/// At `.snapshot`. Says whether the next name is that of a snapshot, and if so enters that.
Result<bool> EnterSnapshot(View& view, Path& path) {
  if (view.may_change()) {
    return Fail(Code::kReadOnly, "Modification on a read-only snapshot is disallowed");
  }
  if (path.inodes.size() == path.names.size()) return false;
  ASSIGN_OR_RETURN(const auto snapshot,
                   FindSnapshot(view.rows(), path.last().id(), path.names[path.inodes.size()]));
  if (!snapshot) return false;
  view.LookBack(std::make_unique<SnapshotRows>(view.present(), *snapshot));
  RETURN_IF_ERROR(StepIntoSnapshot(view.rows(), *snapshot, path));
  return true;
}

/// Says whether the first name that has no inode yet exists, and if so adds its inode.
Result<bool> FollowName(View& view, Path& path, Heat last) {
  const std::string& name = path.names[path.inodes.size() - 1];
  if (path.last().row.directory().snapshottable() && name == kSnapshotsName) {
    return EnterSnapshot(view, path);
  }
  const Heat heat = &name == &path.names.back() ? last : Heat::kHot;
  const InodeId parent = path.last().id();
  Inode& child = path.inodes.emplace_back();
  ASSIGN_OR_RETURN(const bool found, view.rows().Load(EntryKey(parent, name), heat, child.row));
  if (!found) {
    path.inodes.pop_back();
    return false;
  }
  child.parent = parent;
  child.name = name;
  return true;
}

Result<Path> FollowNames(View& view, std::vector<std::string> names, Code file_in_the_way,
                         Heat last) {
  view.LookBack(nullptr);
  ASSIGN_OR_RETURN(Path path, RootPath(view.rows(), std::min(names.size(), kMaxPathDepth)));
  path.names = std::move(names);
  if (IsReserved(path.names)) {
    RETURN_IF_ERROR(ExpandReserved(view.rows(), path));
    if (path.raw && view.may_change()) RETURN_IF_ERROR(RequireSuperuser(view));
  }
  for (bool found = true; found && !path.exists();) {
    if (!path.last().is_directory()) {
      return Fail(file_in_the_way, "{} (is not a directory)", path.Text(path.inodes.size() - 1));
    }
    RETURN_IF_ERROR(RequireAccess(view, path, kExecute));
    ASSIGN_OR_RETURN(found, FollowName(view, path, last));
  }
  view.OnResolved(path);
  return path;
}

Result<Path> FollowText(View& view, std::string_view text, Code file_in_the_way, Heat last) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, SplitPath(text));
  if (names.size() == 1 && IsReserved(names) && view.may_change()) {
    return Fail(Code::kInvalidPath, "Invalid path name {}", text);
  }
  return FollowNames(view, std::move(names), file_in_the_way, last);
}

}  // namespace

Result<Path> Resolve(View& view, std::string_view text, Heat last) {
  return FollowText(view, text, Code::kPermissionDenied, last);
}

Result<Path> ResolveThroughDirectories(View& view, std::string_view text) {
  return FollowText(view, text, Code::kNotDirectory, Heat::kOrdinary);
}

Result<Path> ResolveExisting(View& view, std::string_view text) {
  ASSIGN_OR_RETURN(Path path, Resolve(view, text));
  if (!path.exists()) return Fail(Code::kNotFound, "File does not exist: {}", text);
  return path;
}

Result<Path> ResolveFile(View& view, std::string_view text) {
  ASSIGN_OR_RETURN(Path path, ResolveExisting(view, text));
  if (path.last().is_directory()) return Fail(Code::kNotFound, "Path is not a file: {}", text);
  return path;
}

Result<void> CheckNewPath(std::string_view text) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, SplitPath(text));
  return CheckNewNames(text, names);
}

Result<Path> ResolveNew(View& view, std::string_view text) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, SplitPath(text));
  RETURN_IF_ERROR(CheckNewNames(text, names));
  return FollowNames(view, std::move(names), Code::kNotDirectory, Heat::kOrdinary);
}

Result<std::optional<Path>> ResolveId(View& view, InodeId id) {
  view.LookBack(nullptr);
  Result<std::optional<Path>> path = PathOf(view.rows(), id);
  if (path && *path) view.OnResolved(**path);
  return path;
}

Result<void> ScanChildren(const Rows& rows, InodeId parent, std::string_view after,
                          const std::function<Result<bool>(Inode&)>& visit) {
  // One for all, so that a visitor that keeps nothing costs no allocations.
  Inode child{.parent = parent};
  return rows.Scan(EntryKey(parent), KeyAfter(EntryKey(parent, after)),
                   [&](std::string_view key, std::string_view bytes) -> Result<bool> {
                     child.name = NameInEntryKey(key);
                     RETURN_IF_ERROR(Rows::Parse(key, bytes, child.row));
                     return visit(child);
                   });
}

Result<void> WalkBelow(const Rows& rows, Path path,
                       const std::function<Result<void>(const Path&)>& visit) {
  const std::size_t top = path.names.size();
  const auto go_up = [&] {
    path.names.pop_back();
    path.inodes.pop_back();
  };
  std::string after;
  while (true) {
    bool went_down = false;
    RETURN_IF_ERROR(ScanChildren(rows, path.last().id(), after, [&](Inode& child) -> Result<bool> {
      path.names.push_back(child.name);
      path.inodes.push_back(std::move(child));
      RETURN_IF_ERROR(visit(path));
      went_down = path.last().has_children();
      if (!went_down) go_up();
      return !went_down;
    }));
    if (went_down) {
      after.clear();
    } else if (path.names.size() == top) {
      return {};
    } else {
      after = path.names.back();
      go_up();
    }
  }
}

}  // namespace weft::namenode
