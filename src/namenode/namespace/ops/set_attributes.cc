#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"

namespace weft::namenode::ops {

Result<hadoop::Empty> SetOwner(const hadoop::SetOwnerRequest& request, Edit& edit) {
  const std::string& user = request.username();
  const std::string& group = request.groupname();
  RETURN_IF_ERROR(CheckNameLength("user", user));
  RETURN_IF_ERROR(CheckNameLength("group", group));
  ASSIGN_OR_RETURN(Path path, Resolve(edit, request.src()));
  RETURN_IF_ERROR(RequireOwner(edit, path));

  const Caller& caller = edit.caller();
  if (!caller.superuser && !user.empty() && user != caller.user) {
    return Fail(Code::kPermissionDenied,
                "User {} is not a super user (non-super user cannot change owner).", caller.user);
  }
  if (!caller.superuser && !group.empty() && !caller.InGroup(group)) {
    return Fail(Code::kPermissionDenied, "User {} does not belong to {}", caller.user, group);
  }
  proto::Inode& row = path.last().row;
  if ((!user.empty() && user != row.owner()) || (!group.empty() && group != row.group())) {
    hadoop::MetadataEvent event;
    event.set_owner(user);
    event.set_group(group);
    TellMetadata(edit, path, hadoop::MetadataEvent::OWNER, std::move(event));
  }
  if (!user.empty()) row.set_owner(user);
  if (!group.empty()) row.set_group(group);
  edit.Put(path.last());
  return hadoop::Empty();
}

Result<hadoop::Empty> SetPermission(const hadoop::SetPermissionRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, Resolve(edit, request.src()));
  RETURN_IF_ERROR(RequireOwner(edit, path));
  const std::uint32_t mode = request.permission().perm() & kModeBits;
  if (mode != path.last().row.mode()) {
    hadoop::MetadataEvent event;
    event.mutable_permission()->set_perm(mode);
    TellMetadata(edit, path, hadoop::MetadataEvent::PERMISSION, std::move(event));
  }
  path.last().row.set_mode(mode);
  edit.Put(path.last());
  return hadoop::Empty();
}

Result<hadoop::Empty> SetTimes(const hadoop::SetTimesRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolveExisting(edit, request.src()));
  RETURN_IF_ERROR(RequireAccess(edit, path, kWrite));
  const auto modified = static_cast<std::int64_t>(request.mtime());
  const auto accessed = static_cast<std::int64_t>(request.atime());
  if (modified >= 0) path.last().row.set_modified(modified);
  if (accessed >= 0) path.last().row.set_accessed(accessed);
  if (modified >= 0 || accessed >= 0) TellTimes(edit, path, modified, accessed);
  edit.Put(path.last());
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
