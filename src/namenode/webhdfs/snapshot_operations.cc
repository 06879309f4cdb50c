#include "hadoop/snapshots.pb.h"
#include "namenode/webhdfs/describe.h"

namespace weft::namenode::web {
namespace {

Result<void> WebCreateSnapshot(const Call& call) {
  hadoop::SnapshotRequest request;
  request.set_snapshot_root(call.path());
  const std::string name = call.parameters.Text("snapshotname");
  if (!name.empty()) request.set_snapshot_name(name);
  ASSIGN_OR_RETURN(const auto response,
                   call.Ask<hadoop::CreateSnapshotResponse>("createSnapshot", request));
  return call.Answer("Path", json::string(response.snapshot_path()));
}

Result<void> WebDeleteSnapshot(const Call& call) {
  hadoop::SnapshotRequest request;
  request.set_snapshot_root(call.path());
  ASSIGN_OR_RETURN(*request.mutable_snapshot_name(), call.parameters.Required("snapshotname"));
  return call.Relay("deleteSnapshot", request);
}

Result<void> WebRenameSnapshot(const Call& call) {
  hadoop::RenameSnapshotRequest request;
  request.set_snapshot_root(call.path());
  ASSIGN_OR_RETURN(*request.mutable_old_name(), call.parameters.Required("oldsnapshotname"));
  ASSIGN_OR_RETURN(*request.mutable_new_name(), call.parameters.Required("snapshotname"));
  return call.Relay("renameSnapshot", request);
}

// An empty name stands for the present state.
hadoop::SnapshotDiffRequest DiffRequestOf(const Call& call) {
  hadoop::SnapshotDiffRequest request;
  request.set_snapshot_root(call.path());
  request.set_from_snapshot(call.parameters.Text("oldsnapshotname"));
  request.set_to_snapshot(call.parameters.Text("snapshotname"));
  return request;
}

json::object DiffEntryJson(const hadoop::SnapshotDiffReport::Entry& entry) {
  const std::string& label = entry.modification_label();
  json::object object{{"sourcePath", entry.fullpath()}, {"type", "MODIFY"}};
  if (label == "+") object["type"] = "CREATE";
  if (label == "-") object["type"] = "DELETE";
  if (label == "R") object["type"] = "RENAME";
  if (entry.has_target_path()) object["targetPath"] = entry.target_path();
  return object;
}

Result<void> WebSnapshotDiff(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetSnapshotDiffReportResponse>(
                                            "getSnapshotDiffReport", DiffRequestOf(call)));
  const hadoop::SnapshotDiffReport& report = response.diff_report();
  return call.Answer("SnapshotDiffReport", {{"diffList", ArrayOf(report.entries(), DiffEntryJson)},
                                            {"fromSnapshot", report.from_snapshot()},
                                            {"snapshotRoot", report.snapshot_root()},
                                            {"toSnapshot", report.to_snapshot()}});
}

json::object ListedDiffEntryJson(const hadoop::SnapshotDiffListing::Entry& entry) {
  json::object object{{"dirId", entry.dir_id()},
                      {"fileId", entry.file_id()},
                      {"isReference", entry.is_reference()},
                      {"sourcePath", entry.fullpath()}};
  if (entry.has_target_path()) object["targetPath"] = entry.target_path();
  return object;
}

Result<void> WebSnapshotDiffPage(const Call& call) {
  ASSIGN_OR_RETURN(const auto index, call.parameters.Number("snapshotdiffindex", -1, INT32_MAX));
  hadoop::SnapshotDiffRequest request = DiffRequestOf(call);
  request.mutable_cursor()->set_start_path(call.parameters.Text("snapshotdiffstartpath"));
  request.mutable_cursor()->set_index(static_cast<std::int32_t>(index.value_or(-1)));
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetSnapshotDiffReportListingResponse>(
                                            "getSnapshotDiffReportListing", request));
  const hadoop::SnapshotDiffListing& page = response.diff_report();
  return call.Answer("SnapshotDiffReportListing",
                     {{"createList", ArrayOf(page.created(), ListedDiffEntryJson)},
                      {"deleteList", ArrayOf(page.deleted(), ListedDiffEntryJson)},
                      {"isFromEarlier", page.is_from_earlier()},
                      {"lastIndex", page.cursor().index()},
                      {"lastPath", page.cursor().start_path()},
                      {"modifyList", ArrayOf(page.modified(), ListedDiffEntryJson)}});
}

json::object SnapshottableJson(const hadoop::SnapshottableDirectoryStatus& directory) {
  json::object status = StatusJson(directory.dir_status());
  status.erase("snapshotEnabled");  // Hadoop leaves it out here.
  return {{"dirStatus", std::move(status)},
          {"parentFullPath", directory.parent_fullpath()},
          {"snapshotNumber", directory.snapshot_number()},
          {"snapshotQuota", directory.snapshot_quota()}};
}

Result<void> WebSnapshottables(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetSnapshottableDirListingResponse>(
                                            "getSnapshottableDirListing", hadoop::Empty()));
  json::value list;
  if (response.has_listing()) list = ArrayOf(response.listing().directories(), SnapshottableJson);
  return call.Answer("SnapshottableDirectoryList", std::move(list));
}

json::object SnapshotJson(const hadoop::SnapshotStatus& snapshot) {
  std::string_view directory = snapshot.parent_fullpath();
  if (directory.ends_with('/')) directory.remove_suffix(1);
  return {{"deletionStatus", snapshot.is_deleted() ? "DELETED" : "ACTIVE"},
          {"dirStatus", StatusJson(snapshot.dir_status())},
          {"fullPath", fmt::format("{}/.snapshot/{}", directory, snapshot.dir_status().path())},
          {"snapshotID", snapshot.snapshot_id()}};
}

Result<void> WebSnapshots(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetSnapshotListingResponse>(
                                            "getSnapshotListing", call.PathOnly()));
  return call.Answer("SnapshotList", ArrayOf(response.listing().snapshots(), SnapshotJson));
}

}  // namespace

Operations SnapshotOperations() {
  return {{"PUT", "ALLOWSNAPSHOT",
           [](const Call& call) { return call.Relay("allowSnapshot", call.PathOnly()); }},
          {"PUT", "DISALLOWSNAPSHOT",
           [](const Call& call) { return call.Relay("disallowSnapshot", call.PathOnly()); }},
          {"PUT", "CREATESNAPSHOT", WebCreateSnapshot},
          {"DELETE", "DELETESNAPSHOT", WebDeleteSnapshot},
          {"PUT", "RENAMESNAPSHOT", WebRenameSnapshot},
          {"GET", "GETSNAPSHOTDIFF", WebSnapshotDiff},
          {"GET", "GETSNAPSHOTDIFFLISTING", WebSnapshotDiffPage},
          {"GET", "GETSNAPSHOTTABLEDIRECTORYLIST", WebSnapshottables},
          {"GET", "GETSNAPSHOTLIST", WebSnapshots}};
}

}  // namespace weft::namenode::web
