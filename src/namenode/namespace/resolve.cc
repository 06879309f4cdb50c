#include "namenode/namespace/resolve.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <boost/locale/utf.hpp>
#include <span>

#include "namenode/namespace/permissions.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// Hadoop's limits.
constexpr std::size_t kMaxPathCharacters = 8000;
constexpr std::size_t kMaxPathDepth = 1000;
// Renames can make paths longer than one that may be created, and those must stay reachable.
constexpr std::size_t kMaxLookupBytes = 1 << 20;

constexpr std::string_view kReservedName = ".reserved";
constexpr std::string_view kInodesName = ".inodes";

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

bool IsReserved(const std::vector<std::string>& names) {
  return !names.empty() && names.front() == kReservedName;
}

Result<void> CheckNewPath(std::string_view text, const std::vector<std::string>& names) {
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
  if (IsReserved(names)) return invalid("/.reserved is reserved");
  for (const std::string& name : names) {
    if (name == "." || name == "..") return invalid("a name is . or ..");
  }
  return {};
}

// With room for `depth` inodes below the root.
Result<Path> RootPath(const Rows& rows, std::size_t depth) {
  Path path;
  path.inodes.reserve(std::min(depth, kMaxPathDepth) + 1);
  const std::string key = EntryKey(InodeId());
  ASSIGN_OR_RETURN(const bool found, rows.Load(key, Heat::kHot, path.inodes.emplace_back().row));
  if (!found) return Rows::Damaged(key, "missing");
  return path;
}

Result<Path> FollowNames(View& view, std::vector<std::string> names, Code file_in_the_way,
                         Heat last) {
  ASSIGN_OR_RETURN(Path path, RootPath(view.rows(), names.size()));
  path.names = std::move(names);
  for (const std::string& name : path.names) {
    if (!path.last().is_directory()) {
      return Fail(file_in_the_way, "{} (is not a directory)", path.Text(path.inodes.size() - 1));
    }
    RETURN_IF_ERROR(RequireAccess(view, path, kExecute));
    const Heat heat = &name == &path.names.back() ? last : Heat::kHot;
    const InodeId parent = path.last().id();
    Inode& child = path.inodes.emplace_back();
    ASSIGN_OR_RETURN(const bool found, view.rows().Load(EntryKey(parent, name), heat, child.row));
    if (!found) {
      path.inodes.pop_back();
      break;
    }
    child.parent = parent;
    child.name = name;
  }
  view.OnResolved(path);
  return path;
}

// `/.reserved/.inodes/ID`, and what follows it, stand for the path that the inode has now.
Result<std::vector<std::string>> ExpandReserved(View& view, std::string_view text,
                                                std::span<const std::string> names) {
  if (names.size() < 3 || names[1] != kInodesName) {
    return Fail(Code::kUnsupported, "{}: of /.reserved, only .inodes/ID is supported", text);
  }
  std::uint64_t id = 0;
  if (!absl::SimpleAtoi(names[2], &id))
    return Fail(Code::kNotFound, "Invalid inode path: {}", text);
  ASSIGN_OR_RETURN(std::optional<Path> path, ResolveId(view, InodeId(id)));
  if (!path) return Fail(Code::kNotFound, "File for given inode path does not exist: {}", text);
  path->names.insert(path->names.end(), names.begin() + 3, names.end());
  return std::move(path->names);
}

}  // namespace

Result<Path> Resolve(View& view, std::string_view text, Heat last) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, SplitPath(text));
  if (IsReserved(names)) {
    ASSIGN_OR_RETURN(names, ExpandReserved(view, text, names));
  }
  return FollowNames(view, std::move(names), Code::kPermissionDenied, last);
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

Result<Path> ResolveNew(View& view, std::string_view text) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, SplitPath(text));
  RETURN_IF_ERROR(CheckNewPath(text, names));
  return FollowNames(view, std::move(names), Code::kNotDirectory, Heat::kOrdinary);
}

Result<std::optional<Path>> ResolveId(View& view, InodeId id) {
  std::vector<Inode> upward;
  while (id != kRootId) {
    const Heat heat = upward.empty() ? Heat::kOrdinary : Heat::kHot;
    ASSIGN_OR_RETURN(const auto link, view.rows().Find<proto::InodeLink>(LinkKey(id), heat));
    if (!link) return std::nullopt;
    id = InodeId(link->parent());
    ASSIGN_OR_RETURN(auto row, view.rows().Require<proto::Inode>(EntryKey(id, link->name()), heat));
    upward.push_back({.parent = id, .name = link->name(), .row = std::move(row)});
  }
  ASSIGN_OR_RETURN(Path path, RootPath(view.rows(), upward.size()));
  for (; !upward.empty(); upward.pop_back()) {
    path.names.push_back(upward.back().name);
    path.inodes.push_back(std::move(upward.back()));
  }
  view.OnResolved(path);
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
