#include "client/path_text.h"
#include "client/trash_roots.h"
#include "common/trash_names.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/snapshots.pb.h"
#include "namenode/webhdfs/describe.h"

namespace weft::namenode::web {
namespace {

std::string HomeOfCaller(const Call& call) {
  return client::JoinPath(call.site.home_prefix, call.who.user);
}

Result<void> WebHomeDirectory(const Call& call) {
  return call.Answer("Path", json::string(HomeOfCaller(call)));
}

/// The caller's snapshottable directories, if those have trashes of their own.
Result<std::vector<std::string>> DirectoriesWithTrash(const Call& call) {
  std::vector<std::string> paths;
  ASSIGN_OR_RETURN(const auto defaults, call.Ask<hadoop::GetServerDefaultsResponse>(
                                            "getServerDefaults", hadoop::Empty()));
  if (!defaults.server_defaults().snapshot_trash_root_enabled()) return paths;
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetSnapshottableDirListingResponse>(
                                            "getSnapshottableDirListing", hadoop::Empty()));
  for (const hadoop::SnapshottableDirectoryStatus& one : response.listing().directories()) {
    const std::string& parent = one.parent_fullpath();
    paths.push_back(client::JoinPath(parent.empty() ? "/" : parent, one.dir_status().path()));
  }
  return paths;
}

Result<client::TrashRoots> TrashRootsOfCaller(const Call& call) {
  client::TrashRoots roots(call.who.user, HomeOfCaller(call));
  ASSIGN_OR_RETURN(const auto directories, DirectoriesWithTrash(call));
  for (const std::string& directory : directories) roots.Add(directory);
  return roots;
}

Result<void> WebTrashRoot(const Call& call) {
  ASSIGN_OR_RETURN(const client::TrashRoots roots, TrashRootsOfCaller(call));
  return call.Answer("Path", json::string(roots.For(call.path())));
}

Result<void> UnlessOutOfSight(const Error& error) {
  const bool unseen = error.code() == Code::kNotFound || error.code() == Code::kPermissionDenied;
  return unseen ? Result<void>() : error;
}

Result<void> AddTrashRoot(const Call& call, const std::string& path, json::array& roots) {
  const Result<hadoop::FileStatus> status = call.StatusOf(path);
  if (!status) return UnlessOutOfSight(status.error());
  roots.emplace_back(json::object{{"path", path},
                                  {"length", status->length()},
                                  {"isdir", status->file_type() == hadoop::FileStatus::IS_DIR},
                                  {"block_replication", status->block_replication()},
                                  {"blocksize", status->blocksize()},
                                  {"modification_time", Signed(status->modification_time())},
                                  {"access_time", Signed(status->access_time())},
                                  {"permission", ModeText(status->permission())},
                                  {"owner", status->owner()},
                                  {"group", status->group()}});
  return {};
}

/// `users` has an entry for each user, whose path and `suffix` make that user's trash.
Result<void> AddTrashRootsIn(const Call& call, const std::string& users, std::string_view suffix,
                             json::array& roots) {
  const auto add_each = [&](const hadoop::DirectoryListing& page) -> Result<void> {
    for (const hadoop::FileStatus& user : page.partial_listing()) {
      if (user.file_type() != hadoop::FileStatus::IS_DIR) continue;
      RETURN_IF_ERROR(
          AddTrashRoot(call, client::JoinPath(users, user.path()).append(suffix), roots));
    }
    return {};
  };
  const Result<void> listed = call.ForEachPage(users, add_each);
  return listed ? listed : UnlessOutOfSight(listed.error());
}

Result<void> AddEveryonesTrashRoots(const Call& call, json::array& roots) {
  RETURN_IF_ERROR(
      AddTrashRootsIn(call, call.site.home_prefix, fmt::format("/{}", kTrashName), roots));
  ASSIGN_OR_RETURN(const auto directories, DirectoriesWithTrash(call));
  for (const std::string& directory : directories) {
    RETURN_IF_ERROR(AddTrashRootsIn(call, client::JoinPath(directory, kTrashName), "", roots));
  }
  return {};
}

Result<void> AddCallersTrashRoots(const Call& call, json::array& roots) {
  ASSIGN_OR_RETURN(const client::TrashRoots own, TrashRootsOfCaller(call));
  for (const std::string& path : own.All()) RETURN_IF_ERROR(AddTrashRoot(call, path, roots));
  return {};
}

Result<void> WebTrashRoots(const Call& call) {
  ASSIGN_OR_RETURN(const bool of_all, call.parameters.Flag("allusers"));
  json::array roots;
  RETURN_IF_ERROR(of_all ? AddEveryonesTrashRoots(call, roots) : AddCallersTrashRoots(call, roots));
  return call.Answer("Paths", roots.empty() ? json::value() : json::value(std::move(roots)));
}

}  // namespace

Operations HomeQueries() {
  return {{"GET", "GETHOMEDIRECTORY", WebHomeDirectory},
          {"GET", "GETTRASHROOT", WebTrashRoot},
          {"GET", "GETTRASHROOTS", WebTrashRoots}};
}

}  // namespace weft::namenode::web
