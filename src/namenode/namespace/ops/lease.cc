#include "common/log.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/takeover.h"

namespace weft::namenode::ops {

Result<hadoop::Empty> RenewLease(const hadoop::RenewLeaseRequest& request, View& view) {
  view.leases().Renew(request.client_name());
  return hadoop::Empty();
}

Result<void> ExpireLease(InodeId file, Edit& edit) {
  ASSIGN_OR_RETURN(std::optional<Path> path, ResolveId(edit, file));
  if (!path || !path->last().is_open()) return {};
  const std::string holder = path->last().row.file().writer().holder();
  if (!edit.leases().SilentFor(holder, edit.settings().lease_hard_limit)) return {};
  RETURN_IF_ERROR(TakeFromWriter(edit, path->last()));
  edit.AfterCommit([text = path->Text(), holder] {
    LogInfo("The lease of {} on {} has expired", holder, text);
  });
  return {};
}

}  // namespace weft::namenode::ops
