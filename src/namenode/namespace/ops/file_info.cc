#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/reserved.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/status.h"

namespace weft::namenode::ops {
namespace {

/// For the two directories that have no inode.
std::optional<Inode> StandIn(const Path& path) {
  const bool lists_snapshots = ListsSnapshots(path);
  if (!lists_snapshots && !IsReservedRoot(path)) return std::nullopt;
  Inode inode;
  inode.row.set_id(kIdOfNoInode);
  inode.row.mutable_directory();
  inode.row.set_mode(lists_snapshots ? 0777 : 01770);
  return inode;
}

Result<hadoop::FileStatusResponse> Stat(View& view, const std::string& src, bool with_locations) {
  hadoop::FileStatusResponse response;
  const Result<Path> path = Resolve(view, src);
  // To the superuser, Hadoop calls a path that leads through a file merely missing.
  if (!path && path.error().code() == Code::kPermissionDenied && view.caller().superuser) {
    return response;
  }
  RETURN_IF_ERROR(path);
  if (!path->exists()) {
    if (const std::optional<Inode> stand_in = StandIn(*path)) {
      RETURN_IF_ERROR(Describe(view, *stand_in, {}, false, *response.mutable_fs()));
    }
    return response;
  }
  RETURN_IF_ERROR(
      Describe(view, path->last(), Policies::Of(*path), with_locations, *response.mutable_fs()));
  return response;
}

}  // namespace

Result<hadoop::FileStatusResponse> GetFileInfo(const hadoop::PathRequest& request, View& view) {
  return Stat(view, request.src(), false);
}

Result<hadoop::FileStatusResponse> GetLocatedFileInfo(
    const hadoop::GetLocatedFileInfoRequest& request, View& view) {
  if (request.need_block_token()) {
    // Asking for tokens is opening the file.
    ASSIGN_OR_RETURN(const Path path, Resolve(view, request.src()));
    if (path.exists()) RETURN_IF_ERROR(RequireMayOpen(view, path));
  }
  return Stat(view, request.src(), true);
}

Result<hadoop::GetPreferredBlockSizeResponse> GetPreferredBlockSize(
    const hadoop::PathRequest& request, View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveFile(view, request.src()));
  hadoop::GetPreferredBlockSizeResponse response;
  response.set_bsize(path.last().row.file().block_bytes());
  return response;
}

Result<hadoop::BoolResponse> IsFileClosed(const hadoop::PathRequest& request, View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveFile(view, request.src()));
  return Answer(!path.last().is_open());
}

Result<hadoop::Empty> CheckAccess(const hadoop::CheckAccessRequest& request, View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveExisting(view, request.path()));
  RETURN_IF_ERROR(RequireAccess(view, path, static_cast<Access>(request.mode())));
  return hadoop::Empty();
}

Result<hadoop::Empty> GetEzForPath(const hadoop::PathRequest& request, View& view) {
  ASSIGN_OR_RETURN(const Path path, Resolve(view, request.src()));
  if (path.exists()) RETURN_IF_ERROR(RequireAccess(view, path, kRead));
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
