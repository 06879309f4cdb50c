#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/reopen.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/namespace/takeover.h"

namespace weft::namenode::ops {
namespace {

// Returns the last block that remains.
Result<std::optional<PlacedBlock>> RemoveBlocksFrom(const hadoop::TruncateRequest& request,
                                                    Edit& edit, Inode& file) {
  for (std::uint64_t removed = 1;; ++removed) {
    ASSIGN_OR_RETURN(std::optional<PlacedBlock> last, LastBlock(edit.rows(), file));
    if (!last || last->offset < request.new_length()) return last;
    RETURN_IF_ERROR(CheckBlocksPerEdit("truncate", request.src(), removed));
    UncountBlock(file.row, last->row);
    RETURN_IF_ERROR(RemoveLastBlock(edit, file.row));
  }
}

}  // namespace

Result<hadoop::BoolResponse> Truncate(const hadoop::TruncateRequest& request, Edit& edit) {
  const std::uint64_t length = request.new_length();
  if (length > INT64_MAX) {
    return Fail(Code::kInvalidArgument, "Cannot truncate to a negative file size: {}.",
                static_cast<std::int64_t>(length));
  }
  ASSIGN_OR_RETURN(Path path, ResolveFile(edit, request.src()));
  RETURN_IF_ERROR(RequireAccess(edit, path, kWrite));
  RETURN_IF_ERROR(RequireNotLazyPersist(path, "truncate"));
  Inode& file = path.last();
  const Claim claim{"TRUNCATE_FILE", request.src(), request.client_name()};
  if (file.row.file().writer().truncating()) {
    edit.AwaitRecovery(file.id());
    if (file.length() == length) return Answer(false);
    return claim.Refusal(edit, request.src() + " is being truncated.");
  }
  RETURN_IF_ERROR(RequireNoWriter(edit, claim, file));
  if (length == file.length()) return Answer(true);
  if (length > file.length()) {
    return Fail(Code::kInvalidArgument,
                "Cannot truncate to a larger file size. Current size: {}, truncate size: {}.",
                file.length(), length);
  }

  ASSIGN_OR_RETURN(std::optional<PlacedBlock> last, RemoveBlocksFrom(request, edit, file));
  file.row.set_modified(edit.now());
  TellTruncated(edit, path, length);
  if (length == file.length()) {
    edit.Put(file);
    return Answer(true);
  }
  if (last->row.layout.policy) {
    return Fail(Code::kUnsupported,
                "Cannot truncate file with striped block {} to {} bytes, which is inside a block "
                "group. The nearest lengths between groups are {} and {}.",
                request.src(), length, last->offset, file.length());
  }
  RETURN_IF_ERROR(
      ReopenLastBlock(edit, "truncate", request.src(), file, last->row, length - last->offset));
  RETURN_IF_ERROR(BeginTruncation(edit, file, last->row));
  edit.AwaitRecovery(file.id());
  return Answer(false);
}

}  // namespace weft::namenode::ops
