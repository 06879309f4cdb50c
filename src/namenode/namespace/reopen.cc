#include "namenode/namespace/reopen.h"

#include "namenode/namespace/kept_blocks.h"

namespace weft::namenode {
namespace {

// Such a replica may soon be gone, which would break the pipeline.
bool IsShaky(const InspectedHolder& holder) {
  return holder.excess || holder.stale ||
         holder.node.admin_state() == hadoop::DatanodeInfo::DECOMMISSIONED ||
         holder.node.admin_state() == hadoop::DatanodeInfo::IN_MAINTENANCE;
}

// The writer's own host comes first.
std::vector<BlockTarget> PipelineAmong(std::vector<InspectedHolder> holders,
                                       const std::string& client_ip) {
  std::erase_if(holders, [](const InspectedHolder& holder) {
    return !holder.live || holder.verdict != ReplicaVerdict::kGood;
  });
  if (!std::ranges::all_of(holders, IsShaky)) std::erase_if(holders, IsShaky);
  std::ranges::stable_sort(holders, {}, [&](const InspectedHolder& holder) {
    return holder.node.id().ip_addr() != client_ip;
  });
  std::vector<BlockTarget> targets;
  for (const InspectedHolder& holder : holders) {
    const std::string& uuid = holder.node.id().datanode_uuid();
    if (std::ranges::count(targets, uuid, &BlockTarget::node_uuid) == 0) {
      targets.push_back({.node_uuid = uuid, .disk_id = holder.disk_id});
    }
  }
  return targets;
}

}  // namespace

Result<void> CheckBlocksPerEdit(std::string_view operation, std::string_view src,
                                std::uint64_t blocks) {
  if (blocks <= kMaxBlocksPerEdit) return {};
  return Fail(Code::kIo, "{} of {} would change {} blocks or more, and one call may change {}",
              operation, src, blocks, kMaxBlocksPerEdit);
}

Result<std::optional<PlacedBlock>> LastBlockWithBytes(Edit& edit, Inode& file) {
  while (true) {
    ASSIGN_OR_RETURN(std::optional<PlacedBlock> last, LastBlock(edit.rows(), file));
    if (!last || last->row.length > 0) return last;
    RETURN_IF_ERROR(RemoveLastBlock(edit, file.row));
  }
}

Result<void> ReopenLastBlock(Edit& edit, std::string_view operation, std::string_view src,
                             Inode& file, BlockRow& block, std::uint64_t length) {
  ASSIGN_OR_RETURN(BlockInspection inspection, edit.blocks().Inspect(block));
  std::vector<BlockTarget> targets = PipelineAmong(std::move(inspection.holders), edit.caller().ip);
  if (targets.empty()) {
    // While DataNodes are still reporting, this says to try again.
    RETURN_IF_ERROR(edit.blocks().LocateForReader(block, 0, edit.caller().ip));
    return Fail(Code::kIo,
                "{}: lastBlock=blk_{}_{} of src={} is not sufficiently replicated yet. No live "
                "DataNode has a good replica of it.",
                operation, block.id, block.stamp, src);
  }
  RETURN_IF_ERROR(KeepForRollback(edit, block.id));
  UncountBlock(file.row, block);
  if (length != block.length) block.crcs.clear();
  block.length = length;
  block.state = BlockState::kUnderConstruction;
  block.targets = std::move(targets);
  UpdateLastBlock(edit, file, block);
  file.row.mutable_file()->set_reopened_bytes(length);
  return {};
}

}  // namespace weft::namenode
