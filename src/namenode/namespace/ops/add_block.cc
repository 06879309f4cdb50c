#include "namenode/namespace/operations.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {
namespace {

hadoop::LocatedBlockResponse HandOut(const View& view, const PlacedBlock& block) {
  hadoop::LocatedBlockResponse response;
  *response.mutable_block() = view.blocks().LocateForWriter(block.row, block.offset);
  return response;
}

// Append does not tell its writer of a last block that is full.
bool Follows(const View& view, const Inode& file, const hadoop::ExtendedBlock* previous,
             const std::optional<PlacedBlock>& block) {
  return IsSameBlock(view, previous, block) ||
         (previous == nullptr && block->row.state == BlockState::kComplete &&
          block->row.length >= file.row.file().block_bytes());
}

Result<PlacedBlock> PlaceNewBlock(const hadoop::AddBlockRequest& request, Edit& edit, Path& path) {
  Inode& file = path.last();
  const proto::Inode::File& details = file.row.file();
  if (details.blocks() >= edit.settings().max_blocks_per_file) {
    return Fail(Code::kIo,
                "File has reached the limit on maximum number of blocks "
                "(dfs.namenode.fs-limits.max-blocks-per-file): {}",
                edit.settings().max_blocks_per_file);
  }
  ASSIGN_OR_RETURN(PlacementRequest placement,
                   PlacementFor(edit, details, request.exclude_nodes()));
  placement.storage_policy_id = StoragePolicyIdOf(path);
  placement.favored_nodes = {request.favored_nodes().begin(), request.favored_nodes().end()};
  // Either flag asks for no replica on the writer's host.
  if (!request.flags().empty()) placement.client_host.clear();
  ASSIGN_OR_RETURN(std::vector<BlockTarget> targets, edit.blocks().ChooseTargets(placement));
  PlacedBlock block = AppendBlock(edit, file, placement.layout, std::move(targets));
  edit.AfterCommit([&blocks = edit.blocks(), row = block.row, bytes = placement.block_bytes] {
    blocks.HoldRoom(row, bytes);
  });
  return block;
}

}  // namespace

Result<hadoop::LocatedBlockResponse> AddBlock(const hadoop::AddBlockRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(
      Path path, ResolveLeasedFile(edit, request.src(), request.file_id(), request.client_name()));
  Inode& file = path.last();
  const hadoop::ExtendedBlock* previous = request.has_previous() ? &request.previous() : nullptr;
  ASSIGN_OR_RETURN(const auto last, LastBlock(edit.rows(), file));

  if (!Follows(edit, file, previous, last)) {
    // A writer that missed the reply asks again, and is given the same block.
    ASSIGN_OR_RETURN(const auto before_last, LastBlock(edit.rows(), file, 1));
    if (last && last->row.state != BlockState::kComplete && last->row.length == 0 &&
        Follows(edit, file, previous, before_last)) {
      return HandOut(edit, *last);
    }
    return Fail(Code::kIo,
                "Cannot allocate block in {}: passed 'previous' block {} does not match actual "
                "last block in file {}",
                path.Text(), BlockText(previous), BlockText(last));
  }
  if (previous != nullptr) {
    ASSIGN_OR_RETURN(const bool reported,
                     CompleteLastBlock(edit, file, last->row, request.previous().num_bytes()));
    if (!reported) return Fail(Code::kNotReplicatedYet, "Not replicated yet: {}", path.Text());
  }
  const Result<PlacedBlock> block = PlaceNewBlock(request, edit, path);
  if (!block) return block.error().While("Cannot add a block to " + path.Text());
  edit.Put(file);
  return HandOut(edit, *block);
}

}  // namespace weft::namenode::ops
