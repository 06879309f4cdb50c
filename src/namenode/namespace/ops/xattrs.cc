#include "namenode/namespace/ops/xattrs.h"

#include <algorithm>

#include "common/bytes.h"
#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/xattr_rows.h"
#include "namenode/store/keys.h"

namespace weft::namenode::ops {
namespace {

using hadoop::XAttr;

// Of one inode. Hadoop's limit on their number passes over raw ones.
constexpr std::size_t kMaxXAttrRowBytes = 2 * kMiB;
constexpr std::string_view kZoneXAttr = "raw.hdfs.crypto.encryption.zone";

Result<void> RequireXAttrsEnabled(const View& view) {
  if (view.settings().xattrs_enabled) return {};
  return Fail(Code::kIo,
              "The XAttr operation has been rejected.  Support for XAttrs has been disabled by "
              "setting dfs.namenode.xattrs.enabled to false.");
}

bool MaySeeXAttr(const View& view, std::string_view src, const XAttr& xattr) {
  constexpr std::string_view kRaw = "/.reserved/raw";
  switch (xattr.space()) {
    case XAttr::USER:
      return true;
    case XAttr::TRUSTED:
      return view.caller().superuser;
    case XAttr::RAW:
      return src.starts_with(kRaw) && (src == kRaw || src[kRaw.size()] == '/');
    default:
      return PrefixedName(xattr) == kUnreadableBySuperuser;
  }
}

Result<void> RequireMayNameXAttr(const View& view, std::string_view src, const XAttr& xattr) {
  if (xattr.name().empty()) return Fail(Code::kInvalidArgument, "XAttr name cannot be empty.");
  if (!MaySeeXAttr(view, src, xattr)) {
    return Fail(Code::kPermissionDenied, "User doesn't have permission for xattr: {}",
                PrefixedName(xattr));
  }
  if (xattr.space() != XAttr::SECURITY || !xattr.has_value()) return {};
  return Fail(Code::kPermissionDenied,
              "Attempt to set a value for '{}'. Values are not allowed for this xattr.",
              kUnreadableBySuperuser);
}

Result<Path> ResolveForXAttrs(View& view, const std::string& src) {
  ASSIGN_OR_RETURN(Path path, Resolve(view, src));
  if (!path.exists()) return Fail(Code::kNotFound, "cannot find {}", path.Text());
  return path;
}

Result<Path> ResolveToChangeXAttr(Edit& edit, const std::string& src, const XAttr& xattr) {
  RETURN_IF_ERROR(RequireMayNameXAttr(edit, src, xattr));
  ASSIGN_OR_RETURN(Path path, ResolveForXAttrs(edit, src));
  if (xattr.space() != XAttr::USER || !IsRestricted(edit)) return path;
  const bool sticky = path.last().is_directory() && (path.last().row.mode() & kStickyBit) != 0;
  RETURN_IF_ERROR(sticky ? RequireOwner(edit, path) : RequireAccess(edit, path, kWrite));
  return path;
}

auto NamedLike(const XAttr& wanted) {
  return [&wanted](const XAttr& xattr) {
    return xattr.space() == wanted.space() && xattr.name() == wanted.name();
  };
}

// Says whether there was one.
bool EraseXAttr(hadoop::XAttrs& all, const XAttr& xattr) {
  const auto found = std::ranges::find_if(all.xattrs(), NamedLike(xattr));
  if (found == all.xattrs().end()) return false;
  all.mutable_xattrs()->erase(found);
  return true;
}

void StoreXAttrs(Edit& edit, Path& path, const hadoop::XAttrs& all, const XAttr& changed,
                 bool removed) {
  Inode& inode = path.last();
  if (all.xattrs().empty()) {
    inode.row.clear_has_xattrs();
    edit.Remove(XattrsKey(inode.id()));
  } else {
    inode.row.set_has_xattrs(true);
    edit.Put(XattrsKey(inode.id()), all);
  }
  edit.Put(inode);
  hadoop::MetadataEvent event;
  *event.add_xattrs() = changed;
  event.set_xattrs_removed(removed);
  TellMetadata(edit, path, hadoop::MetadataEvent::XATTRS, std::move(event));
}

Result<void> CheckXAttrFlags(const hadoop::SetXAttrRequest& request, bool exists) {
  using Request = hadoop::SetXAttrRequest;
  const auto has = [&](std::uint32_t bits) { return (request.flag() & bits) != 0; };
  if (!has(Request::MAY_CREATE) && !has(Request::MAY_REPLACE)) {
    return Fail(Code::kInvalidArgument, "A flag must be specified.");
  }
  if (has(exists ? Request::MAY_REPLACE : Request::MAY_CREATE)) return {};
  return Fail(Code::kIo, "XAttr: {} {}. The {} flag must be specified.", request.xattr().name(),
              exists ? "already exists" : "does not exist", exists ? "REPLACE" : "CREATE");
}

Result<void> CheckXAttrLimits(const Settings& settings, const hadoop::XAttrs& all) {
  const auto counts = [](const XAttr& xattr) {
    return xattr.space() == XAttr::USER || xattr.space() == XAttr::TRUSTED;
  };
  constexpr std::string_view kRefusal = "Cannot add additional XAttr to inode, would exceed limit";
  if (std::ranges::count_if(all.xattrs(), counts) > settings.max_xattrs) {
    return Fail(Code::kIo, "{} of {}", kRefusal, settings.max_xattrs);
  }
  if (all.ByteSizeLong() <= kMaxXAttrRowBytes) return {};
  return Fail(Code::kIo, "{} of {} bytes in all", kRefusal, kMaxXAttrRowBytes);
}

Result<hadoop::XAttrs> VisibleXAttrs(View& view, const std::string& src) {
  ASSIGN_OR_RETURN(const Path path, ResolveForXAttrs(view, src));
  RETURN_IF_ERROR(RequireAccess(view, path, kRead));
  ASSIGN_OR_RETURN(hadoop::XAttrs all, LoadXAttrs(view.rows(), path.last()));
  hadoop::XAttrs visible;
  for (XAttr& xattr : *all.mutable_xattrs()) {
    if (MaySeeXAttr(view, src, xattr)) *visible.add_xattrs() = std::move(xattr);
  }
  return visible;
}

}  // namespace

Result<hadoop::Empty> SetXAttr(const hadoop::SetXAttrRequest& request, Edit& edit) {
  RETURN_IF_ERROR(RequireXAttrsEnabled(edit));
  const XAttr& xattr = request.xattr();
  if (const std::size_t bytes = xattr.name().size() + xattr.value().size();
      bytes > edit.settings().max_xattr_bytes) {
    return Fail(Code::kInvalidArgument,
                "The XAttr is too big. The maximum combined size of the name and value is {}, but "
                "the total size is {}",
                edit.settings().max_xattr_bytes, bytes);
  }
  ASSIGN_OR_RETURN(Path path, ResolveToChangeXAttr(edit, request.src(), xattr));
  if (PrefixedName(xattr) == kZoneXAttr) {
    return Fail(Code::kUnsupported, "Weft does not support encryption zones, which {} would make",
                kZoneXAttr);
  }
  ASSIGN_OR_RETURN(hadoop::XAttrs others, LoadXAttrs(edit.rows(), path.last()));
  RETURN_IF_ERROR(CheckXAttrFlags(request, EraseXAttr(others, xattr)));
  // Hadoop lists the newest first.
  hadoop::XAttrs all;
  *all.add_xattrs() = xattr;
  all.MergeFrom(others);
  RETURN_IF_ERROR(CheckXAttrLimits(edit.settings(), all));
  if (xattr.space() == XAttr::SECURITY && path.last().is_directory()) {
    return Fail(Code::kIo, "Can only set '{}' on a file.", kUnreadableBySuperuser);
  }
  StoreXAttrs(edit, path, all, xattr, /*removed=*/false);
  return hadoop::Empty();
}

Result<hadoop::Empty> RemoveXAttr(const hadoop::RemoveXAttrRequest& request, Edit& edit) {
  RETURN_IF_ERROR(RequireXAttrsEnabled(edit));
  const XAttr& xattr = request.xattr();
  ASSIGN_OR_RETURN(Path path, ResolveToChangeXAttr(edit, request.src(), xattr));
  ASSIGN_OR_RETURN(hadoop::XAttrs all, LoadXAttrs(edit.rows(), path.last()));
  if (xattr.space() == XAttr::SECURITY && !all.xattrs().empty()) {
    return Fail(Code::kPermissionDenied, "The xattr '{}' can not be deleted.",
                kUnreadableBySuperuser);
  }
  if (!EraseXAttr(all, xattr)) {
    return Fail(Code::kIo, "No matching attributes found for remove operation");
  }
  StoreXAttrs(edit, path, all, xattr, /*removed=*/true);
  return hadoop::Empty();
}

Result<hadoop::XAttrs> GetXAttrs(const hadoop::GetXAttrsRequest& request, View& view) {
  RETURN_IF_ERROR(RequireXAttrsEnabled(view));
  for (const XAttr& wanted : request.xattrs()) {
    RETURN_IF_ERROR(RequireMayNameXAttr(view, request.src(), wanted));
  }
  ASSIGN_OR_RETURN(hadoop::XAttrs visible, VisibleXAttrs(view, request.src()));
  if (request.xattrs().empty()) return visible;
  hadoop::XAttrs response;
  for (const XAttr& wanted : request.xattrs()) {
    // Or a short request could ask for a vast reply.
    if (std::ranges::any_of(response.xattrs(), NamedLike(wanted))) continue;
    const auto found = std::ranges::find_if(visible.xattrs(), NamedLike(wanted));
    if (found == visible.xattrs().end()) {
      return Fail(Code::kNoSuchAttribute, "At least one of the attributes provided was not found.");
    }
    *response.add_xattrs() = *found;
  }
  return response;
}

Result<hadoop::XAttrs> ListXAttrs(const hadoop::PathRequest& request, View& view) {
  RETURN_IF_ERROR(RequireXAttrsEnabled(view));
  ASSIGN_OR_RETURN(hadoop::XAttrs visible, VisibleXAttrs(view, request.src()));
  for (XAttr& xattr : *visible.mutable_xattrs()) xattr.clear_value();
  return visible;
}

}  // namespace weft::namenode::ops
