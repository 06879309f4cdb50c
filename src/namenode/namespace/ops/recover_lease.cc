#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/takeover.h"

namespace weft::namenode::ops {

Result<hadoop::BoolResponse> RecoverLease(const hadoop::RecoverLeaseRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolveFile(edit, request.src()));
  if (!path.last().is_open()) return Answer(true);
  RETURN_IF_ERROR(RequireAccess(edit, path, kWrite));
  if (TakeFromWriter(edit, path.last())) return Answer(true);
  edit.AwaitRecovery(path.last().id());
  return Answer(false);
}

}  // namespace weft::namenode::ops
