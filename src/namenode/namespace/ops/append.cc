#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/reopen.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/status.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/namespace/takeover.h"
#include "namenode/namespace/writers.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode::ops {
namespace {

Result<Path> ResolveAppendable(const hadoop::AppendRequest& request, View& view) {
  ASSIGN_OR_RETURN(Path path, Resolve(view, request.src()));
  if (!path.exists()) {
    return Fail(Code::kNotFound, "Failed to append to non-existent file {} for client {}",
                path.Text(), view.caller().ip);
  }
  if (path.last().is_directory()) {
    return Fail(Code::kAlreadyExists,
                "Cannot append to directory {}; already exists as a directory.", path.Text());
  }
  RETURN_IF_ERROR(RequireAccess(view, path, kWrite));
  RETURN_IF_ERROR(RequireNotLazyPersist(path, "append to"));
  // Only Go's client sends no flags, and it would write plain blocks into the group.
  if (path.last().row.file().ec_policy_id() != 0 && !request.has_flag()) {
    return Fail(Code::kUnsupported,
                "Append on EC file without new block is not supported. Use NEW_BLOCK create flag "
                "while appending file.");
  }
  return path;
}

// A cut at its own length gives the file a copy of the block, and the plan is then made again.
Error AwaitCopy(Edit& edit, const Claim& claim, Inode& file, const BlockRow& last) {
  RETURN_IF_ERROR(BeginTruncation(edit, file, last));
  edit.KeepChanges();
  edit.AwaitRecovery(file.id());
  return claim.Refusal(edit, "its last block is being copied for the rolling upgrade. Try again.",
                       Code::kRecoveryInProgress);
}

}  // namespace

Result<hadoop::AppendResponse> Append(const hadoop::AppendRequest& request, Edit& edit) {
  RETURN_IF_ERROR(CheckClientName(request.client_name()));
  ASSIGN_OR_RETURN(Path path, ResolveAppendable(request, edit));
  Inode& file = path.last();
  const Claim claim{"APPEND_FILE", request.src(), request.client_name()};
  RETURN_IF_ERROR(RequireNoWriter(edit, claim, file));

  hadoop::AppendResponse response;
  ASSIGN_OR_RETURN(std::optional<PlacedBlock> last, LastBlockWithBytes(edit, file));
  // Parity is never overwritten, so a striped file goes on in a new group.
  if (last && (last->row.layout.policy || (request.flag() & hadoop::NEW_BLOCK) != 0)) {
    *response.mutable_block() = edit.blocks().LocateForWriter(last->row, last->offset);
  } else if (last && last->row.length < file.row.file().block_bytes()) {
    RETURN_IF_ERROR(
        ReopenLastBlock(edit, "append", request.src(), file, last->row, last->row.length));
    ASSIGN_OR_RETURN(const bool kept, UpgradeKeeps(edit.rows(), last->row.id));
    if (kept) return AwaitCopy(edit, claim, file, last->row);
    *response.mutable_block() = edit.blocks().LocateForWriter(last->row, last->offset);
  }
  GrantLease(edit, file.row, request.client_name());
  edit.Put(file);
  TellAppended(edit, path, (request.flag() & hadoop::NEW_BLOCK) != 0);
  RETURN_IF_ERROR(Describe(edit, file, Policies::Of(path), false, *response.mutable_stat()));
  return response;
}

}  // namespace weft::namenode::ops
