#include "namenode/namespace/ops/snapshots.h"
#include "namenode/server/method_table.h"

namespace weft::namenode {

void AddSnapshotCalls(MethodTable& table) {
  table.Add("allowSnapshot", ops::AllowSnapshot);
  table.Add("disallowSnapshot", ops::DisallowSnapshot);
  table.Add("createSnapshot", ops::CreateSnapshot);
  table.Add("renameSnapshot", ops::RenameSnapshot);
  table.Add("deleteSnapshot", ops::DeleteSnapshot);
  table.Add("getSnapshottableDirListing", ops::GetSnapshottableDirListing);
  table.Add("getSnapshotListing", ops::GetSnapshotListing);
  table.Add("getSnapshotDiffReport", ops::GetSnapshotDiffReport);
  table.Add("getSnapshotDiffReportListing", ops::GetSnapshotDiffReportListing);
}

}  // namespace weft::namenode
