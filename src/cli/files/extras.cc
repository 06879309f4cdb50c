#include "cli/files/extras.h"

#include "weft/acls.h"
#include "weft/xattrs.h"

namespace weft::cli {
namespace {

constexpr std::string_view kRawRoot = "/.reserved/raw";

Error CannotKeep(const Entry& target, std::string_view what) {
  return Fail(Code::kUnsupported, "`{}': {} are kept only in a cluster", target.shown, what);
}

Result<void> CopyXattrs(const FileSystem& from, const Entry& source, const Store& to,
                        const Entry& target, bool only_raw) {
  ASSIGN_OR_RETURN(const XattrMap all, Xattrs(from).GetAll(source.path));
  for (const auto& [name, value] : all) {
    if (only_raw && !name.starts_with("raw.")) continue;
    if (to.cluster() == nullptr) return CannotKeep(target, "Extended attributes");
    RETURN_IF_ERROR(Xattrs(*to.cluster()).Set(target.path, name, value));
  }
  return {};
}

Result<void> CopyAcl(const FileSystem& from, const Entry& source, const Store& to,
                     const Entry& target) {
  if (to.cluster() == nullptr) return CannotKeep(target, "ACLs");
  ASSIGN_OR_RETURN(Acl acl, Acls(from).Get(source.path));
  return Acls(*to.cluster())
      .Change(target.path, {.kind = AclChange::Kind::kReplace, .entries = std::move(acl.entries)});
}

}  // namespace

Result<void> CheckBothRawOrNeither(const Entry& source, const Entry& target) {
  const bool from_raw = IsWithin(source.path, kRawRoot);
  if (from_raw == IsWithin(target.path, kRawRoot)) return {};
  return Fail(Code::kInvalidArgument,
              "`{}' to `{}': Either both source and target must be in '{}' or neither",
              source.shown, target.shown, kRawRoot);
}

std::uint16_t ModeDuringCopy(const Entry& source, Attributes chosen) {
  const std::uint16_t own = source.is_directory() ? 0700 : 0600;
  // The group's bits are then a mask, and the entries may shut some users out.
  if (chosen.acl && source.status.has_acl) return own;
  return source.status.mode | own;
}

Result<void> CopyAttributes(const Store& from, const Entry& source, const Store& to,
                            const Entry& target, Attributes chosen) {
  // In this order, since each step may take away the right to the one before.
  if (const FileSystem* cluster = from.cluster()) {
    if (chosen.xattrs || IsWithin(source.path, kRawRoot)) {
      RETURN_IF_ERROR(CopyXattrs(*cluster, source, to, target, !chosen.xattrs));
    }
    if (chosen.acl && source.status.has_acl) RETURN_IF_ERROR(CopyAcl(*cluster, source, to, target));
  }
  return to.SetAttributes(target, source.status, chosen);
}

}  // namespace weft::cli
