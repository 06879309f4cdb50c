#include "common/log.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/writers.h"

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
  ASSIGN_OR_RETURN(const bool closed, CloseAbandonedFile(edit, path->last()));
  if (closed) {
    edit.AfterCommit([text = path->Text(), holder] {
      LogInfo("Closed {}, since the lease of {} expired", text, holder);
    });
  }
  return {};
}

}  // namespace weft::namenode::ops
