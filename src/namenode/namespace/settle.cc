#include "namenode/namespace/settle.h"

#include "namenode/namespace/quotas/accounts.h"
#include "namenode/namespace/snapshots/history.h"

namespace weft::namenode {

Result<void> Settle(Edit& edit, Result<void> outcome) {
  if (!edit.BeginSettling() || (!outcome && !edit.keeps_changes())) return outcome;
  Result<void> settled;
  if (edit.keeps_history()) settled = KeepHistory(edit);
  if (settled && edit.meets_quota()) settled = ChargeQuotas(edit);
  if (settled) return outcome;
  edit.DropChanges();
  return settled;
}

}  // namespace weft::namenode
