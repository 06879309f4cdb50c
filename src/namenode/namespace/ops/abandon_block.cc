#include "namenode/namespace/operations.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {

Result<hadoop::Empty> AbandonBlock(const hadoop::AbandonBlockRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path,
                   ResolveLeasedFile(edit, request.src(), request.file_id(), request.holder()));
  Inode& file = path.last();
  ASSIGN_OR_RETURN(const BlockId id, IdOf(edit, request.b()));
  ASSIGN_OR_RETURN(const auto last, LastBlock(edit.rows(), file));
  // Any other block is gone already: this is a retry. And one streamer of a group may give up,
  // but the others go on writing it.
  if (!last || last->row.id != id || last->row.layout.policy) return hadoop::Empty();
  if (last->row.state == BlockState::kComplete) {
    return Fail(Code::kIo, "Cannot abandon {} of {}: it is complete", BlockText(last), path.Text());
  }
  if (last->row.length > 0) {
    return Fail(
        Code::kIo, "Cannot abandon {} of {}: it holds bytes {}", BlockText(last), path.Text(),
        file.row.file().has_reopened_bytes() ? "from before this append" : "that were flushed");
  }
  RETURN_IF_ERROR(RemoveLastBlock(edit, file.row));
  edit.Put(file);
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
