#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/reopen.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {

Result<hadoop::BoolResponse> SetReplication(const hadoop::SetReplicationRequest& request,
                                            Edit& edit) {
  RETURN_IF_ERROR(CheckReplication(edit.settings(), request.src(), request.replication()));
  ASSIGN_OR_RETURN(Path path, Resolve(edit, request.src()));
  if (!path.exists()) return Answer(false);
  RETURN_IF_ERROR(RequireAccess(edit, path, kWrite));
  Inode& file = path.last();
  if (file.is_directory() || file.row.file().ec_policy_id() != 0) return Answer(false);
  proto::Inode::File& details = *file.row.mutable_file();
  if (details.replication() == request.replication()) return Answer(true);

  RETURN_IF_ERROR(CheckBlocksPerEdit("setReplication", request.src(), details.blocks()));
  details.set_replication(request.replication());
  ASSIGN_OR_RETURN(const BlockLayout layout, LayoutOf(edit.rows(), details));
  for (std::uint64_t index = 0; index < details.blocks(); ++index) {
    ASSIGN_OR_RETURN(PlacedBlock block, BlockAt(edit.rows(), file, index));
    block.row.layout = layout;
    PutBlock(edit, file.id(), block.row);
  }
  details.set_stored_bytes(StoredBytes(layout, details.complete_bytes()));
  edit.Put(file);
  TellReplication(edit, path);
  return Answer(true);
}

}  // namespace weft::namenode::ops
