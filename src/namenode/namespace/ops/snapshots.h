#pragma once

#include "hadoop/snapshots.pb.h"
#include "namenode/namespace/edit.h"

// The operations on snapshots; see operations.h.
namespace weft::namenode::ops {

Result<hadoop::Empty> AllowSnapshot(const hadoop::PathRequest& request, Edit& edit);
Result<hadoop::Empty> DisallowSnapshot(const hadoop::PathRequest& request, Edit& edit);
Result<hadoop::CreateSnapshotResponse> CreateSnapshot(const hadoop::SnapshotRequest& request,
                                                      Edit& edit);
Result<hadoop::Empty> RenameSnapshot(const hadoop::RenameSnapshotRequest& request, Edit& edit);
Result<hadoop::Empty> DeleteSnapshot(const hadoop::SnapshotRequest& request, Edit& edit);

Result<hadoop::GetSnapshottableDirListingResponse> GetSnapshottableDirListing(
    const hadoop::Empty& request, View& view);
Result<hadoop::GetSnapshotListingResponse> GetSnapshotListing(const hadoop::PathRequest& request,
                                                              View& view);
Result<hadoop::GetSnapshotDiffReportResponse> GetSnapshotDiffReport(
    const hadoop::SnapshotDiffRequest& request, View& view);
Result<hadoop::GetSnapshotDiffReportListingResponse> GetSnapshotDiffReportListing(
    const hadoop::SnapshotDiffRequest& request, View& view);

}  // namespace weft::namenode::ops
