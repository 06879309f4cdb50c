#include "namenode/namespace/permissions.h"

#include <array>

#include "namenode/namespace/acl.h"
#include "namenode/namespace/mode_text.h"
#include "namenode/namespace/xattr_rows.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kMaxPrincipalBytes = 1024;

constexpr std::array<std::string_view, 8> kAccessNames = {
    "NONE", "EXECUTE", "WRITE", "WRITE_EXECUTE", "READ", "READ_EXECUTE", "READ_WRITE", "ALL"};

// Such as "/tmp":hdfs:supergroup:drwxrwxrwt.
std::string DescribeInode(const Path& path, std::size_t depth) {
  const Inode& inode = path.inodes[depth];
  return fmt::format("\"{}\":{}:{}:{}{}", path.Text(depth), inode.row.owner(), inode.row.group(),
                     inode.is_directory() ? 'd' : '-', ModeText(inode.row.mode()));
}

bool IsGranted(const Caller& caller, const proto::Inode& inode, Access access) {
  const auto implies = [access](Access bits) { return (bits & access) == access; };
  if (caller.user == inode.owner()) return implies(inode.mode() >> 6U);
  if (inode.has_acl()) {
    if (const std::optional<bool> verdict = AclGrants(inode, caller, access)) return *verdict;
  }
  return implies(caller.InGroup(inode.group()) ? inode.mode() >> 3U : inode.mode());
}

Result<void> CheckStickyBit(const View& view, const Path& path) {
  const std::string& user = view.caller().user;
  const proto::Inode& parent = path.parent().row;
  if (!IsRestricted(view) || (parent.mode() & kStickyBit) == 0 || user == parent.owner() ||
      user == path.last().row.owner()) {
    return {};
  }
  const std::size_t depth = path.names.size();
  return Fail(Code::kPermissionDenied,
              "Permission denied by sticky bit: user={}, path={}, parent={}", user,
              DescribeInode(path, depth), DescribeInode(path, depth - 1));
}

}  // namespace

Result<void> RequireSuperuser(const Settings& settings, const Caller& caller) {
  if (!settings.permissions_enabled || caller.superuser) return {};
  return Fail(Code::kPermissionDenied, "Access denied for user {}. Superuser privilege is required",
              caller.user);
}

Result<void> RequireSuperuser(const View& view) {
  return RequireSuperuser(view.settings(), view.caller());
}

Result<void> RequireSuperuser(const View& view, std::string_view operation) {
  const Result<void> allowed = RequireSuperuser(view);
  if (allowed) return {};
  return Fail(Code::kPermissionDenied, "{} for operation {}", allowed.error().message(), operation);
}

Result<void> RequireAccess(const View& view, const Path& path, std::size_t depth, Access access) {
  if (!IsRestricted(view)) return {};
  if (IsGranted(view.caller(), path.inodes[depth].row, access)) return {};
  return Fail(Code::kPermissionDenied, "Permission denied: user={}, access={}, inode={}",
              view.caller().user, kAccessNames.at(access), DescribeInode(path, depth));
}

Result<void> RequireAccess(const View& view, const Path& path, Access access) {
  return RequireAccess(view, path, path.inodes.size() - 1, access);
}

Result<void> RequireMayAdd(const View& view, const Path& path) {
  if (path.is_root()) return {};
  return RequireAccess(view, path, std::min(path.inodes.size(), path.names.size()) - 1, kWrite);
}

Result<void> RequireMayRemove(const View& view, const Path& path) {
  if (!path.has_parent()) return {};
  if (path.exists()) RETURN_IF_ERROR(CheckStickyBit(view, path));
  return RequireAccess(view, path, path.names.size() - 1, kWrite);
}

Result<void> RequireMayEmpty(const View& view, const Path& path) {
  RETURN_IF_ERROR(RequireAccess(view, path, path.names.size() - 1, kRead | kWrite | kExecute));
  return CheckStickyBit(view, path);
}

Result<void> RequireMayOpen(const View& view, const Path& path) {
  if (IsRestricted(view)) return RequireAccess(view, path, kRead);
  if (!view.settings().permissions_enabled || !path.last().row.has_xattrs()) return {};
  ASSIGN_OR_RETURN(const hadoop::XAttrs all, LoadXAttrs(view.rows(), path.last()));
  if (std::ranges::count(all.xattrs(), kUnreadableBySuperuser, PrefixedName) == 0) return {};
  return Fail(
      Code::kPermissionDenied,
      "Access is denied for {} since the superuser is not allowed to perform this operation.",
      view.caller().user);
}

Result<void> RequireOwner(const View& view, const Path& path) {
  if (!path.exists()) return Fail(Code::kNotFound, "Directory/File does not exist {}", path.Text());
  const Caller& caller = view.caller();
  if (caller.superuser || caller.user == path.last().row.owner()) return {};
  return Fail(Code::kPermissionDenied, "Permission denied. user={} is not the owner of inode={}",
              caller.user, path.Text());
}

Result<void> CheckNameLength(std::string_view kind, std::string_view name) {
  if (name.size() <= kMaxPrincipalBytes) return {};
  return Fail(Code::kInvalidArgument, "The {} name has {} bytes; the limit is {}", kind,
              name.size(), kMaxPrincipalBytes);
}

}  // namespace weft::namenode
