#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/protected_directories.h"
#include "namenode/namespace/reserved.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/namespace/tree.h"

namespace weft::namenode::ops {
namespace {

Result<void> RequireMayRename(const View& view, const Path& from, const Path& to) {
  if (from.exists()) RETURN_IF_ERROR(RequireUnprotected(view, from));
  RETURN_IF_ERROR(RequireMayRemove(view, from));
  return RequireMayAdd(view, to);
}

Result<void> CheckRenameSource(const Path& from) {
  if (!from.exists()) return Fail(Code::kNotFound, "rename source {} is not found.", from.Text());
  if (from.is_root()) return Fail(Code::kIo, "rename source cannot be the root");
  return {};
}

Result<void> CheckReplaceable(const Path& from, const Path& to, bool overwrite) {
  if (from.last().is_directory() != to.last().is_directory()) {
    return Fail(Code::kIo, "Source {} and destination {} must both be directories", from.Text(),
                to.Text());
  }
  if (!overwrite) {
    return Fail(Code::kAlreadyExists, "rename destination {} already exists", to.Text());
  }
  if (to.last().has_children()) {
    return Fail(Code::kIo, "rename destination directory is not empty: {}", to.Text());
  }
  return {};
}

Result<void> CheckRenameDestination(const Path& from, const Path& to, bool overwrite) {
  if (from.names == to.names) {
    return Fail(Code::kAlreadyExists, "The source {} and destination {} are the same", from.Text(),
                to.Text());
  }
  if (std::ranges::any_of(to.inodes,
                          [&](const Inode& above) { return above.id() == from.last().id(); })) {
    return Fail(Code::kIo, "Rename destination {} is a directory or file under source {}",
                to.Text(), from.Text());
  }
  if (IsReservedRoot(to)) return Fail(Code::kInvalidPath, "Cannot rename to or from /.reserved");
  if (to.is_root()) return Fail(Code::kIo, "rename destination cannot be the root");
  if (to.exists()) return CheckReplaceable(from, to, overwrite);
  if (to.has_parent()) return {};
  return Fail(Code::kNotFound, "rename destination parent {} not found.", to.Text());
}

}  // namespace

Result<hadoop::BoolResponse> Rename(const hadoop::RenameRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path from, Resolve(edit, request.src()));
  ASSIGN_OR_RETURN(Path to, ResolveNew(edit, request.dst()));
  if (!from.is_root() && to.exists() && to.last().is_directory()) {
    const std::string directory = to.is_root() ? "" : to.Text();
    ASSIGN_OR_RETURN(to, ResolveNew(edit, directory + "/" + from.names.back()));
  }
  RETURN_IF_ERROR(RequireMayRename(edit, from, to));
  // This older form gives no reasons.
  if (!CheckRenameSource(from)) return Answer(false);
  RETURN_IF_ERROR(RequireNoSnapshotsWithin(edit.rows(), from));
  if (from.names == to.names) return Answer(true);
  if (!CheckRenameDestination(from, to, false)) return Answer(false);
  RETURN_IF_ERROR(Move(edit, std::move(from), std::move(to)));
  return Answer(true);
}

Result<hadoop::Empty> Rename2(const hadoop::Rename2Request& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path from, Resolve(edit, request.src()));
  ASSIGN_OR_RETURN(Path to, ResolveNew(edit, request.dst()));
  RETURN_IF_ERROR(RequireMayRename(edit, from, to));
  RETURN_IF_ERROR(CheckRenameSource(from));
  if (request.move_to_trash()) RETURN_IF_ERROR(RequireMayDeleteBelow(edit, from));
  RETURN_IF_ERROR(RequireNoSnapshotsWithin(edit.rows(), from));
  RETURN_IF_ERROR(CheckRenameDestination(from, to, request.overwrite_dest()));
  // Replacing deletes, so the sticky bit guards against it too.
  if (to.exists()) RETURN_IF_ERROR(RequireMayRemove(edit, to));
  RETURN_IF_ERROR(Move(edit, std::move(from), std::move(to)));
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
