#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/takeover.h"

namespace weft::namenode::ops {

Result<hadoop::BoolResponse> RecoverLease(const hadoop::RecoverLeaseRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolveFile(edit, request.src()));
  if (!path.last().is_open()) return Answer(true);
  RETURN_IF_ERROR(RequireAccess(edit, path, kWrite));
  ASSIGN_OR_RETURN(const bool closed, TakeFromWriter(edit, path.last()));
  if (closed) return Answer(true);
  edit.AwaitRecovery(path.last().id());
  return Answer(false);
}

}  // namespace weft::namenode::ops
