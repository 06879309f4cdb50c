#include "weft/snapshots.h"

#include "client/path_text.h"
#include "client/session.h"
#include "client/snapshot_diff.h"
#include "client/status_decoder.h"
#include "common/trash_names.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/snapshots.pb.h"

namespace weft {
namespace {

using client::CallKind;

constexpr std::uint16_t kSharedTrashMode = 01777;

template <typename Request>
Result<Request> RequestAboutRoot(const FileSystem& fs, std::string_view directory) {
  Request request;
  ASSIGN_OR_RETURN(*request.mutable_snapshot_root(), fs.Resolve(directory));
  return request;
}

Result<void> SetSnapshottable(const FileSystem& fs, std::string_view method,
                              std::string_view directory) {
  client::Session& session = *SessionOf(fs);
  ASSIGN_OR_RETURN(const auto request, session.RequestFor<hadoop::PathRequest>(directory));
  return session.namenode.Run(method, request, CallKind::kRepeatable);
}

/// True if it is an empty directory; fails if it holds anything.
Result<bool> IsRemovableTrash(const FileSystem& fs, const std::string& trash) {
  const Result<std::vector<FileStatus>> entries = fs.List(trash);
  // The call that follows fails in its own words.
  if (!entries) return false;
  if (entries->empty() || entries->front().path == trash) return entries->empty();
  return Fail(Code::kNotEmpty, "Found non-empty trash root at {}. Rename or delete it first",
              trash);
}

}  // namespace

Result<void> Snapshots::Allow(std::string_view directory) const {
  RETURN_IF_ERROR(SetSnapshottable(fs_, "allowSnapshot", directory));
  ASSIGN_OR_RETURN(const auto response,
                   SessionOf(fs_)->namenode.Call<hadoop::GetServerDefaultsResponse>(
                       "getServerDefaults", hadoop::Empty(), CallKind::kRead));
  if (!response.server_defaults().snapshot_trash_root_enabled()) return {};
  RETURN_IF_ERROR(ProvisionTrash(directory));
  return {};
}

Result<void> Snapshots::Disallow(std::string_view directory) const {
  ASSIGN_OR_RETURN(const std::string absolute, fs_.Resolve(directory));
  const std::string trash = client::JoinPath(absolute, kTrashName);
  ASSIGN_OR_RETURN(const bool removable, IsRemovableTrash(fs_, trash));
  RETURN_IF_ERROR(SetSnapshottable(fs_, "disallowSnapshot", absolute));
  return removable ? fs_.Delete(trash) : Result<void>();
}

Result<std::string> Snapshots::ProvisionTrash(std::string_view directory) const {
  ASSIGN_OR_RETURN(const FileStatus status, fs_.Stat(directory));
  if (!status.snapshottable) {
    return Fail(Code::kSnapshot, "{} is not a snapshottable directory.", status.path);
  }
  std::string trash = client::JoinPath(status.path, kTrashName);
  const Result<FileStatus> found = fs_.Stat(trash);
  if (!found && found.error().code() != Code::kNotFound) return found.error();
  // Opening up somebody's own trash would show what it holds.
  if (found && (!found->is_directory() || found->mode != kSharedTrashMode)) {
    return Fail(Code::kAlreadyExists, "{} exists, but is not a directory of mode 1777", trash);
  }
  RETURN_IF_ERROR(fs_.Mkdirs(trash, kSharedTrashMode, /*create_parents=*/false));
  RETURN_IF_ERROR(fs_.SetPermission(trash, kSharedTrashMode));
  return trash;
}

Result<std::string> Snapshots::Create(std::string_view directory, std::string_view name) const {
  ASSIGN_OR_RETURN(auto request, RequestAboutRoot<hadoop::SnapshotRequest>(fs_, directory));
  if (!name.empty()) *request.mutable_snapshot_name() = name;
  ASSIGN_OR_RETURN(const auto response,
                   SessionOf(fs_)->namenode.Call<hadoop::CreateSnapshotResponse>(
                       "createSnapshot", request, CallKind::kAtMostOnce));
  return response.snapshot_path();
}

Result<void> Snapshots::Rename(std::string_view directory, std::string_view from,
                               std::string_view to) const {
  ASSIGN_OR_RETURN(auto request, RequestAboutRoot<hadoop::RenameSnapshotRequest>(fs_, directory));
  *request.mutable_old_name() = from;
  *request.mutable_new_name() = to;
  return SessionOf(fs_)->namenode.Run("renameSnapshot", request, CallKind::kAtMostOnce);
}

Result<void> Snapshots::Delete(std::string_view directory, std::string_view name) const {
  ASSIGN_OR_RETURN(auto request, RequestAboutRoot<hadoop::SnapshotRequest>(fs_, directory));
  *request.mutable_snapshot_name() = name;
  return SessionOf(fs_)->namenode.Run("deleteSnapshot", request, CallKind::kAtMostOnce);
}

Result<std::vector<SnapshotStatus>> Snapshots::List(std::string_view directory) const {
  client::Session& session = *SessionOf(fs_);
  ASSIGN_OR_RETURN(const auto request, session.RequestFor<hadoop::PathRequest>(directory));
  ASSIGN_OR_RETURN(const auto response, session.namenode.Call<hadoop::GetSnapshotListingResponse>(
                                            "getSnapshotListing", request, CallKind::kRead));
  const std::string parent = client::JoinPath(request.src(), ".snapshot");
  std::vector<SnapshotStatus> snapshots;
  for (const hadoop::SnapshotStatus& one : response.listing().snapshots()) {
    ASSIGN_OR_RETURN(FileStatus status,
                     client::DecodeStatus(one.dir_status().SerializeAsString(), parent));
    snapshots.push_back({.name = one.dir_status().path(),
                         .id = one.snapshot_id(),
                         .status = std::move(status),
                         .deleted = one.is_deleted()});
  }
  return snapshots;
}

Result<std::vector<SnapshottableDirectory>> Snapshots::ListDirectories() const {
  ASSIGN_OR_RETURN(const auto response,
                   SessionOf(fs_)->namenode.Call<hadoop::GetSnapshottableDirListingResponse>(
                       "getSnapshottableDirListing", hadoop::Empty(), CallKind::kRead));
  std::vector<SnapshottableDirectory> directories;
  for (const hadoop::SnapshottableDirectoryStatus& one : response.listing().directories()) {
    const std::string parent = one.parent_fullpath().empty() ? "/" : one.parent_fullpath();
    ASSIGN_OR_RETURN(FileStatus status,
                     client::DecodeStatus(one.dir_status().SerializeAsString(), parent));
    directories.push_back({.status = std::move(status),
                           .snapshots = one.snapshot_number(),
                           .max_snapshots = one.snapshot_quota()});
  }
  return directories;
}

Result<std::vector<SnapshotChange>> Snapshots::Diff(std::string_view directory,
                                                    std::string_view from,
                                                    std::string_view to) const {
  client::NameNode& namenode = SessionOf(fs_)->namenode;
  ASSIGN_OR_RETURN(auto request, RequestAboutRoot<hadoop::SnapshotDiffRequest>(fs_, directory));
  *request.mutable_from_snapshot() = from;
  *request.mutable_to_snapshot() = to;
  // The present could change between pages.
  if (from.empty() || to.empty()) {
    ASSIGN_OR_RETURN(const auto whole, namenode.Call<hadoop::GetSnapshotDiffReportResponse>(
                                           "getSnapshotDiffReport", request, CallKind::kRead));
    return client::ChangesIn(whole.diff_report());
  }
  hadoop::SnapshotDiffCursor& cursor = *request.mutable_cursor();
  cursor.set_start_path("");
  cursor.set_index(-1);
  hadoop::SnapshotDiffListing all;
  do {
    ASSIGN_OR_RETURN(const auto page,
                     namenode.Call<hadoop::GetSnapshotDiffReportListingResponse>(
                         "getSnapshotDiffReportListing", request, CallKind::kRead));
    all.MergeFrom(page.diff_report());
    cursor = page.diff_report().cursor();
  } while (!cursor.start_path().empty() || cursor.index() != -1);
  return client::ChangesIn(all);
}

}  // namespace weft
