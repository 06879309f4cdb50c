#include "namenode/namespace/operations.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {

// It changes nothing: the writer copies its replica, and then calls updatePipeline.
Result<hadoop::LocatedBlockResponse> GetAdditionalDatanode(
    const hadoop::GetAdditionalDatanodeRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(const Path path, ResolveLeasedFile(edit, request.src(), request.file_id(),
                                                      request.client_name()));
  const proto::Inode::File& file = path.last().row.file();
  if (file.ec_policy_id() != 0) {
    return Fail(Code::kUnsupported, "{} is striped, and a block group's DataNodes are not replaced",
                request.src());
  }
  ASSIGN_OR_RETURN(const auto last, LastBlock(edit.rows(), path.last()));
  if (last) RETURN_IF_ERROR(RequireLatestStream(path.last(), last->row, request.blk()));
  const std::uint64_t nodes =
      std::uint64_t{request.num_additional_nodes()} + request.existings().size();
  if (nodes > edit.settings().max_replication) {
    return Fail(Code::kInvalidArgument, "A pipeline of {} DataNodes exceeds dfs.replication.max={}",
                nodes, edit.settings().max_replication);
  }

  BlockRow row{.stamp = GenerationStamp(request.blk().generation_stamp()),
               .length = request.blk().num_bytes()};
  ASSIGN_OR_RETURN(row.id, IdOf(edit, request.blk()));
  for (int i = 0; i < request.existings_size(); ++i) {
    const bool has_disk = i < request.existing_storage_uuids_size();
    row.targets.push_back(
        edit.blocks().TargetOf(request.existings(i).id().datanode_uuid(),
                               has_disk ? request.existing_storage_uuids(i) : ""));
  }
  ASSIGN_OR_RETURN(PlacementRequest placement, PlacementFor(edit, file, request.excludes()));
  placement.storage_policy_id = StoragePolicyIdOf(path);
  // With none to add, the writer's own settings say whether it goes on with the rest.
  if (const auto added = edit.blocks().ChooseAdditional(
          placement, row.targets, static_cast<int>(request.num_additional_nodes()))) {
    row.targets.insert(row.targets.end(), added->begin(), added->end());
  }
  hadoop::LocatedBlockResponse response;
  *response.mutable_block() = edit.blocks().LocateForWriter(row, file.complete_bytes());
  return response;
}

}  // namespace weft::namenode::ops
