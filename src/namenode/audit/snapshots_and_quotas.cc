#include "hadoop/quota.pb.h"
#include "hadoop/snapshots.pb.h"
#include "namenode/audit/command_table.h"

namespace weft::namenode {
namespace {

// The empty name stands for the directory as it is.
std::string AuditedSnapshotPath(const std::string& root, const std::string& name) {
  if (name.empty()) return root;
  return fmt::format("{}{}.snapshot/{}", root, root.ends_with('/') ? "" : "/", name);
}

AuditTerms TermsOfCreateSnapshot(const hadoop::SnapshotRequest& request) {
  AuditTerms terms{{.command = "createSnapshot", .source = request.snapshot_root()}};
  terms.lines_of_success = [](AuditEvent event, const auto& response) {
    event.destination =
        dynamic_cast<const hadoop::CreateSnapshotResponse&>(response).snapshot_path();
    return std::vector{std::move(event)};
  };
  return terms;
}

AuditTerms TermsOfSetQuota(const hadoop::SetQuotaRequest& request) {
  constexpr std::uint64_t kLeft = INT64_MAX;
  constexpr std::uint64_t kCleared = UINT64_MAX;
  const char* command = "setSpaceQuota";
  if (request.space_quota() == kLeft) {
    command = request.name_quota() == kCleared ? "clearQuota" : "setQuota";
  } else if (request.space_quota() == kCleared && request.name_quota() == kLeft) {
    command = "clearSpaceQuota";
  }
  return {{.command = command, .source = request.path()}};
}

}  // namespace

void AuditSnapshotsAndQuotas(CommandTable& table) {
  table.AddOnPath("allowSnapshot", "allowSnapshot");
  table.AddOnPath("disallowSnapshot", "disallowSnapshot");
  table.AddOnPath("getSnapshotListing", "ListSnapshot");
  table.AddWithoutPath("getSnapshottableDirListing", "listSnapshottableDirectory");
  table.Add<hadoop::SnapshotRequest>("createSnapshot", TermsOfCreateSnapshot);
  table.Add<hadoop::SnapshotRequest>("deleteSnapshot", [](const auto& request) {
    return AuditTerms{
        {.command = "deleteSnapshot",
         .source = AuditedSnapshotPath(request.snapshot_root(), request.snapshot_name())}};
  });
  table.Add<hadoop::RenameSnapshotRequest>("renameSnapshot", [](const auto& request) {
    return AuditTerms{
        {.command = "renameSnapshot",
         .source = AuditedSnapshotPath(request.snapshot_root(), request.old_name()),
         .destination = AuditedSnapshotPath(request.snapshot_root(), request.new_name())}};
  });
  for (const char* method : {"getSnapshotDiffReport", "getSnapshotDiffReportListing"}) {
    table.Add<hadoop::SnapshotDiffRequest>(method, [](const auto& request) {
      return AuditTerms{
          {.command = "computeSnapshotDiff",
           .source = AuditedSnapshotPath(request.snapshot_root(), request.from_snapshot()),
           .destination = AuditedSnapshotPath(request.snapshot_root(), request.to_snapshot())}};
    });
  }
  table.Add<hadoop::SetQuotaRequest>("setQuota", TermsOfSetQuota);
  table.AddOnPath("getQuotaUsage", "quotaUsage");
}

}  // namespace weft::namenode
