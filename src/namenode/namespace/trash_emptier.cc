#include "namenode/namespace/trash_emptier.h"

#include "common/log.h"
#include "common/trash_names.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/registry.h"

namespace weft::namenode {
namespace {

constexpr int kMaxCheckpointsInASecond = 1000;

FileTime AsFileTime(std::int64_t unix_ms) { return FileTime(std::chrono::milliseconds(unix_ms)); }

Result<void> DeleteTrashCheckpoint(const std::string& path, Edit& edit) {
  hadoop::DeleteRequest request;
  request.set_src(path);
  request.set_recursive(true);
  const auto deleted = ops::Delete(request, edit);
  if (!deleted) return deleted.error().While(path);
  return {};
}

Result<void> MakeTrashCheckpoint(const std::string& trash, Edit& edit) {
  hadoop::Rename2Request request;
  request.set_src(fmt::format("{}/{}", trash, kCurrentTrash));
  for (int attempt = 0;; ++attempt) {
    request.set_dst(trash + '/' + TrashCheckpointName(AsFileTime(edit.now()), attempt));
    ASSIGN_OR_RETURN(const Path checkpoint, Resolve(edit, request.dst()));
    if (!checkpoint.exists() || attempt == kMaxCheckpointsInASecond) break;
  }
  const auto renamed = ops::Rename2(request, edit);
  if (!renamed) return renamed.error().While(trash);
  return {};
}

}  // namespace

TrashEmptier::TrashEmptier(const Rows& rows, const Services& services,
                           std::function<bool()> may_change, Commit commit)
    : rows_(rows),
      services_(services),
      may_change_(std::move(may_change)),
      commit_(std::move(commit)),
      period_(CurrentPeriod()) {}

std::int64_t TrashEmptier::CurrentPeriod() const {
  const std::int64_t length = services_.settings.trash_checkpoint_period.count();
  return length == 0 ? 0 : services_.clock.UnixMillis() / length;
}

void TrashEmptier::EmptyIfDue() {
  const std::int64_t period = CurrentPeriod();
  if (std::exchange(period_, period) == period || !may_change_()) return;
  for (const Result<void>& emptied : {EmptyHomes(), EmptySnapshottables()}) {
    if (!emptied) LogWarning("Cannot empty the trash: {}", emptied.error().message());
  }
}

Result<std::vector<std::string>> TrashEmptier::NamesIn(const std::string& directory) const {
  const Caller name_node = Caller::NameNode();
  View view(rows_, services_, name_node);
  std::vector<std::string> names;
  const Result<Path> path = Resolve(view, directory);
  // To the superuser, that is a file in the way.
  if (!path && path.error().code() == Code::kPermissionDenied) return names;
  RETURN_IF_ERROR(path);
  if (!path->exists() || !path->last().has_children()) return names;
  RETURN_IF_ERROR(ScanChildren(view.rows(), path->last().id(), "", [&](Inode& child) {
    names.push_back(child.name);
    return Result<bool>(true);
  }));
  return names;
}

Result<void> TrashEmptier::EmptyHomes() const {
  std::string homes = services_.settings.homes;
  if (!homes.ends_with('/')) homes += '/';
  ASSIGN_OR_RETURN(const std::vector<std::string> users, NamesIn(homes));
  for (const std::string& user : users) {
    if (!may_change_()) break;
    RETURN_IF_ERROR(Empty(fmt::format("{}{}/{}", homes, user, kTrashName)));
  }
  return {};
}

Result<void> TrashEmptier::EmptySnapshottables() const {
  if (!services_.settings.server_defaults.snapshot_trash_root_enabled()) return {};
  std::vector<std::string> roots;
  RETURN_IF_ERROR(ScanSnapshottables(rows_, [&](const Path& path, const auto& /*state*/) {
    roots.push_back(fmt::format("{}/{}", path.is_root() ? "" : path.Text(), kTrashName));
    return Result<void>();
  }));
  for (const std::string& root : roots) {
    ASSIGN_OR_RETURN(const std::vector<std::string> users, NamesIn(root));
    for (const std::string& user : users) {
      if (may_change_()) RETURN_IF_ERROR(Empty(fmt::format("{}/{}", root, user)));
    }
  }
  return {};
}

// A change that fails has been logged, and holds up no other.
Result<void> TrashEmptier::Empty(const std::string& trash) const {
  const FileTime oldest_kept =
      AsFileTime(services_.clock.UnixMillis()) - services_.settings.trash_lifetime;
  ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(trash));
  for (const std::string& name : names) {
    const std::optional<FileTime> made = TrashCheckpointTime(name);
    if (!made || *made >= oldest_kept || !may_change_()) continue;
    const std::string path = fmt::format("{}/{}", trash, name);
    if (commit_("emptyTrash", std::bind_front(DeleteTrashCheckpoint, path))) {
      LogInfo("Deleted the trash checkpoint {}", path);
    }
  }
  if (std::ranges::count(names, kCurrentTrash) > 0) {
    commit_("checkpointTrash", std::bind_front(MakeTrashCheckpoint, trash));
  }
  return {};
}

}  // namespace weft::namenode
