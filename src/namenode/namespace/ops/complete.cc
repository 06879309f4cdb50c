#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {

Result<hadoop::BoolResponse> Complete(const hadoop::CompleteRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolveWritersFile(edit, request.src(), request.file_id()));
  Inode& file = path.last();
  const hadoop::ExtendedBlock* named = request.has_last() ? &request.last() : nullptr;
  ASSIGN_OR_RETURN(const auto last, LastBlock(edit.rows(), file));
  const bool is_last = IsSameBlock(edit, named, last);
  // A writer that missed the reply asks again.
  if (!file.is_directory() && !file.is_open() && is_last &&
      (!last || last->row.length == request.last().num_bytes())) {
    return Answer(true);
  }
  RETURN_IF_ERROR(RequireLease(file, request.src(), request.client_name()));

  if (is_last && last) {
    ASSIGN_OR_RETURN(const bool reported,
                     CompleteLastBlock(edit, file, last->row, request.last().num_bytes()));
    if (!reported) return Answer(false);
  } else if (named != nullptr || file.row.file().has_open_block_bytes()) {
    return Fail(Code::kIo, "Cannot complete {}: its last block is {}, not {}", path.Text(),
                BlockText(last), BlockText(named));
  }
  CloseFile(edit, file);
  TellClosed(edit, path);
  return Answer(true);
}

}  // namespace weft::namenode::ops
