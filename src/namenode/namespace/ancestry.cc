#include "namenode/namespace/ancestry.h"

#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kUsualDepth = 8;

}  // namespace

Result<Path> RootPath(const Rows& rows, std::size_t depth) {
  Path path;
  path.inodes.reserve(depth + 1);
  const std::string key = EntryKey(InodeId());
  ASSIGN_OR_RETURN(const bool found, rows.Load(key, Heat::kHot, path.inodes.emplace_back().row));
  if (!found) return Rows::Damaged(key, "missing");
  return path;
}

Result<std::optional<Path>> PathBelow(const Rows& rows, Path top, InodeId id) {
  std::vector<proto::InodeLink> upward;
  upward.reserve(kUsualDepth);
  for (; id != top.last().id(); id = InodeId(upward.back().parent())) {
    if (id == kRootId) return std::nullopt;
    const Heat heat = upward.empty() ? Heat::kOrdinary : Heat::kHot;
    ASSIGN_OR_RETURN(const bool found, rows.Load(LinkKey(id), heat, upward.emplace_back()));
    if (!found) return std::nullopt;
  }
  for (; !upward.empty(); upward.pop_back()) {
    Inode& inode = top.inodes.emplace_back();
    inode.parent = InodeId(upward.back().parent());
    inode.name = top.names.emplace_back(upward.back().name());
    const std::string key = EntryKey(inode.parent, inode.name);
    const Heat heat = upward.size() == 1 ? Heat::kOrdinary : Heat::kHot;
    ASSIGN_OR_RETURN(const bool found, rows.Load(key, heat, inode.row));
    if (!found) return Rows::Damaged(key, "missing");
  }
  return top;
}

Result<std::optional<Path>> PathOf(const Rows& rows, InodeId id) {
  ASSIGN_OR_RETURN(Path root, RootPath(rows, kUsualDepth));
  return PathBelow(rows, std::move(root), id);
}

}  // namespace weft::namenode
