#include "namenode/namespace/reserved.h"

#include "common/text.h"
#include "namenode/namespace/ancestry.h"

namespace weft::namenode {
namespace {

constexpr std::string_view kInodesName = ".inodes";
constexpr std::string_view kRawName = "raw";

Result<void> ExpandInodeId(const Rows& rows, Path& path) {
  const auto id = ParseInteger<std::int64_t>(path.names[2]);
  if (!id) return Fail(Code::kNotFound, "Invalid inode path: {}", path.Text());
  ASSIGN_OR_RETURN(std::optional<Path> found, PathOf(rows, InodeId(*id)));
  if (!found) {
    return Fail(Code::kNotFound, "File for given inode path does not exist: {}", path.Text());
  }
  auto rest = path.names.begin() + 3;
  if (rest != path.names.end() && *rest == "..") {
    if (!found->is_root()) found->names.pop_back();
    ++rest;
  }
  found->names.insert(found->names.end(), rest, path.names.end());
  path.names = std::move(found->names);
  return {};
}

}  // namespace

bool NamesInodeById(const std::vector<std::string>& names) {
  return names.size() >= 3 && IsReserved(names) && names[1] == kInodesName;
}

Result<void> ExpandReserved(const Rows& rows, Path& path) {
  if (NamesInodeById(path.names)) return ExpandInodeId(rows, path);
  path.raw = path.names.size() >= 2 && path.names[1] == kRawName;
  if (path.raw && (path.names.size() != 3 || path.names[2] != kReservedName)) {
    path.names.erase(path.names.begin(), path.names.begin() + 2);
  }
  return {};
}

std::vector<Inode> ReservedEntries(const View& view) {
  std::vector<Inode> entries;
  for (const std::string_view name : {kInodesName, kRawName}) {
    Inode& entry = entries.emplace_back(Inode{.name = std::string(name)});
    entry.row.set_id(kIdOfNoInode);
    entry.row.mutable_directory();
    entry.row.set_mode(0770);
    entry.row.set_group(view.settings().supergroup);
    entry.row.set_modified(view.now());
    entry.row.set_accessed(view.now());
  }
  return entries;
}

}  // namespace weft::namenode
