#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/writers.h"
#include "namenode/store/keys.h"

namespace weft::namenode::ops {
namespace {

struct OpenBlock {
  Inode file;
  BlockRow row;
};

Result<OpenBlock> FindOpenBlock(Edit& edit, const hadoop::ExtendedBlock& named,
                                const std::string& holder) {
  ASSIGN_OR_RETURN(const BlockId id, IdOf(edit, named));
  ASSIGN_OR_RETURN(const auto stored, edit.rows().Find<proto::StoredBlock>(BlockKey(id)));
  if (!stored) return Fail(Code::kIo, "{} does not exist.", BlockText(&named));
  if (stored->complete()) return Fail(Code::kIo, "{} is not under construction", BlockText(&named));
  ASSIGN_OR_RETURN(Path path,
                   ResolveLeasedFile(edit, BlockText(&named), stored->file_id(), holder));
  ASSIGN_OR_RETURN(BlockRow row, ToBlockRow(edit.rows(), id, *stored));
  RETURN_IF_ERROR(RequireLatestStream(path.last(), row, named));
  return OpenBlock{.file = std::move(path.last()), .row = std::move(row)};
}

Result<std::vector<BlockTarget>> NewTargets(const hadoop::UpdatePipelineRequest& request,
                                            const View& view, const BlockLayout& layout) {
  const int count = request.new_nodes_size();
  const int most =
      layout.policy ? layout.policy->width() : static_cast<int>(view.settings().max_replication);
  if (count == 0 || count > most) {
    return Fail(Code::kInvalidArgument, "The new pipeline of {} has {} DataNodes, not 1 to {}",
                BlockText(&request.old_block()), count, most);
  }
  std::vector<BlockTarget> targets;
  targets.reserve(count);
  for (int i = 0; i < count; ++i) {
    const std::string& uuid = request.new_nodes(i).datanode_uuid();
    const std::string disk_id = i < request.storage_ids_size() ? request.storage_ids(i) : "";
    RETURN_IF_ERROR(CheckNameLength("DataNode", uuid));
    RETURN_IF_ERROR(CheckNameLength("storage", disk_id));
    targets.push_back(view.blocks().TargetOf(uuid, disk_id));
  }
  return targets;
}

}  // namespace

Result<hadoop::LocatedBlockResponse> UpdateBlockForPipeline(
    const hadoop::UpdateBlockForPipelineRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(OpenBlock block, FindOpenBlock(edit, request.block(), request.client_name()));
  // The stamp is only issued, not stored: Go's client asks for one and goes on with the old.
  block.row.stamp = IssueStamp(edit);
  block.row.length = request.block().num_bytes();
  hadoop::LocatedBlockResponse response;
  *response.mutable_block() = edit.blocks().LocateForPipelineUpdate(block.row);
  return response;
}

Result<hadoop::Empty> UpdatePipeline(const hadoop::UpdatePipelineRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(OpenBlock block,
                   FindOpenBlock(edit, request.old_block(), request.client_name()));
  const hadoop::ExtendedBlock& updated = request.new_block();
  const GenerationStamp stamp(updated.generation_stamp());
  if (updated.block_id() != request.old_block().block_id() || stamp <= block.row.stamp ||
      stamp.value() > edit.counters().last_stamp()) {
    return Fail(Code::kIo,
                "Cannot update blk_{}_{} to {}: it needs the same id, and a larger generation "
                "stamp from updateBlockForPipeline",
                block.row.id, block.row.stamp, BlockText(&updated));
  }
  block.row.stamp = stamp;
  RETURN_IF_ERROR(GrowBlock(block.row, updated.num_bytes()));
  ASSIGN_OR_RETURN(block.row.targets, NewTargets(request, edit, block.row.layout));
  UpdateLastBlock(edit, block.file, block.row);
  edit.Put(block.file);
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
