#include "namenode/namespace/operations.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {

Result<hadoop::Empty> Fsync(const hadoop::FsyncRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path,
                   ResolveLeasedFile(edit, request.src(), request.file_id(), request.client()));
  Inode& file = path.last();
  // The list of blocks is durable already, so only a longer last block is news.
  if (!file.row.file().has_open_block_bytes() ||
      std::cmp_less_equal(request.last_block_length(), file.row.file().open_block_bytes())) {
    return hadoop::Empty();
  }
  ASSIGN_OR_RETURN(auto last, LastBlock(edit.rows(), file));
  RETURN_IF_ERROR(GrowBlock(last->row, request.last_block_length()));
  UpdateLastBlock(edit, file, last->row);
  edit.Put(file);
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
