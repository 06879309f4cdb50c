#include <algorithm>
#include <map>

#include "namenode/namespace/ops/snapshots.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/diff.h"
#include "namenode/namespace/snapshots/registry.h"

namespace weft::namenode::ops {
namespace {

using DiffEntry = hadoop::SnapshotDiffListing::Entry;

// So many entries with paths of ordinary length fit the 128 MiB of one reply.
constexpr int kMaxReportEntries = 250'000;

Result<std::size_t> SnapshotRootDepth(const View& view, const Path& scope) {
  if (!view.settings().diff_below_snapshot_root) RETURN_IF_ERROR(RequireSnapshottable(scope));
  RETURN_IF_ERROR(RequireDirectory(scope));
  if (const auto depth = SnapshottableDepth(scope); depth && !scope.in_snapshot) return *depth;
  return Fail(Code::kSnapshot, "The path {} is neither snapshottable nor under a snapshot root!",
              scope.Text());
}

Result<DiffSide> OpenSide(const View& view, const Path& scope, const std::string& name) {
  ASSIGN_OR_RETURN(const std::size_t depth, SnapshotRootDepth(view, scope));
  if (name.empty()) return DiffSide::Open(view, scope, depth, std::nullopt);
  ASSIGN_OR_RETURN(const auto snapshot, FindSnapshot(view.rows(), scope.inodes[depth].id(), name));
  if (!snapshot) {
    return Fail(Code::kSnapshot, "Cannot find the snapshot of directory {} with name {}",
                scope.Text(depth), name);
  }
  return DiffSide::Open(view, scope, depth, snapshot);
}

Result<hadoop::SnapshotDiffListing> PageOfChanges(const hadoop::SnapshotDiffRequest& request,
                                                  const View& view, const Path& scope, int limit) {
  ASSIGN_OR_RETURN(const DiffSide from, OpenSide(view, scope, request.from_snapshot()));
  ASSIGN_OR_RETURN(const DiffSide to, OpenSide(view, scope, request.to_snapshot()));
  const bool forward = from.era() < to.era();
  ASSIGN_OR_RETURN(hadoop::SnapshotDiffListing page,
                   ListChanges(view, forward ? from : to, forward ? to : from,
                               request.cursor().start_path(), limit));
  page.set_is_from_earlier(forward);
  page.mutable_cursor()->mutable_start_path();
  page.mutable_cursor()->set_index(-1);
  return page;
}

// Hadoop's order: the shallowest first, and then name by name, as signed bytes.
bool ComesBefore(const DiffEntry* one, const DiffEntry* other) {
  const auto depth = [](const std::string& path) {
    return path.empty() ? -1 : std::ranges::count(path, '/');
  };
  const auto rank = [](char byte) {
    return byte == '/' ? INT_MIN : static_cast<std::int8_t>(byte);
  };
  const std::string& left = one->fullpath();
  const std::string& right = other->fullpath();
  if (depth(left) != depth(right)) return depth(left) < depth(right);
  return std::ranges::lexicographical_compare(left, right, {}, rank, rank);
}

void FillReport(hadoop::SnapshotDiffListing changes, hadoop::SnapshotDiffReport& report) {
  const bool forward = changes.is_from_earlier();
  std::multimap<std::uint64_t, hadoop::SnapshotDiffReport::Entry> by_directory;
  const auto entry_of = [](const char* label, const std::string& path) {
    hadoop::SnapshotDiffReport::Entry entry;
    entry.set_modification_label(label);
    entry.set_fullpath(path);
    return entry;
  };
  for (const DiffEntry& created : changes.created()) {
    if (created.is_reference()) continue;
    by_directory.emplace(created.dir_id(), entry_of(forward ? "+" : "-", created.fullpath()));
  }
  for (const DiffEntry& deleted : changes.deleted()) {
    auto entry = entry_of(forward ? "-" : "+", deleted.fullpath());
    if (deleted.is_reference()) {
      entry = entry_of("R", forward ? deleted.fullpath() : deleted.target_path());
      entry.set_target_path(forward ? deleted.target_path() : deleted.fullpath());
    }
    by_directory.emplace(deleted.dir_id(), std::move(entry));
  }
  auto& modified = *changes.mutable_modified();
  std::sort(modified.pointer_begin(), modified.pointer_end(), ComesBefore);
  for (const DiffEntry& inode : modified) {
    *report.add_entries() = entry_of("M", inode.fullpath());
    for (auto [at, end] = by_directory.equal_range(inode.dir_id()); at != end; ++at) {
      *report.add_entries() = std::move(at->second);
    }
  }
}

}  // namespace

Result<hadoop::GetSnapshotDiffReportListingResponse> GetSnapshotDiffReportListing(
    const hadoop::SnapshotDiffRequest& request, View& view) {
  ASSIGN_OR_RETURN(const Path scope, Resolve(view, request.snapshot_root()));
  hadoop::GetSnapshotDiffReportListingResponse response;
  ASSIGN_OR_RETURN(*response.mutable_diff_report(),
                   PageOfChanges(request, view, scope, view.settings().diff_listing_limit));
  return response;
}

Result<hadoop::GetSnapshotDiffReportResponse> GetSnapshotDiffReport(
    const hadoop::SnapshotDiffRequest& request, View& view) {
  ASSIGN_OR_RETURN(const Path scope, Resolve(view, request.snapshot_root()));
  ASSIGN_OR_RETURN(auto changes, PageOfChanges(request, view, scope, kMaxReportEntries));
  if (!changes.cursor().start_path().empty()) {
    return Fail(Code::kIo,
                "{} has over {} changes, the limit of one report; make a snapshot and compare the "
                "two, which is done a page at a time",
                scope.Text(), kMaxReportEntries);
  }
  hadoop::GetSnapshotDiffReportResponse response;
  hadoop::SnapshotDiffReport& report = *response.mutable_diff_report();
  report.set_snapshot_root(scope.Text(*SnapshottableDepth(scope)));
  report.set_from_snapshot(request.from_snapshot());
  report.set_to_snapshot(request.to_snapshot());
  FillReport(std::move(changes), report);
  return response;
}

}  // namespace weft::namenode::ops
