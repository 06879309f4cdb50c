#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/protected_directories.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/lineage.h"
#include "namenode/namespace/tree.h"

namespace weft::namenode::ops {

Result<hadoop::BoolResponse> Delete(const hadoop::DeleteRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, Resolve(edit, request.src()));
  RETURN_IF_ERROR(RequireMayRemove(edit, path));
  if (!path.exists()) return Answer(false);
  RETURN_IF_ERROR(RequireMayDeleteBelow(edit, path));
  if (path.last().has_children() && !request.recursive()) {
    return Fail(Code::kNotEmpty, "{} is non empty", path.Text());
  }
  RETURN_IF_ERROR(RequireUnprotected(edit, path));
  if (path.is_root()) return Answer(false);
  TellDeleted(edit, path);
  const InodeId deleted = path.last().id();
  RETURN_IF_ERROR(Unlink(edit, path));
  if (edit.counters().garbage_end() > edit.counters_before().garbage_end()) {
    ASSIGN_OR_RETURN(const bool in_snapshot, IsInSnapshot(edit, deleted));
    if (in_snapshot) RETURN_IF_ERROR(BeginReclaiming(edit));
  }
  return Answer(true);
}

}  // namespace weft::namenode::ops
