#include "namenode/fsck/block_health.h"

#include <algorithm>

#include "common/text.h"
#include "namenode/blocks/replica.h"
#include "namenode/namespace/file_blocks.h"

namespace weft::namenode::fsck {
namespace {

/// Nothing for a replica that the report leaves out.
std::optional<CopyState> CopyStateOf(const InspectedHolder& holder) {
  const auto admin = holder.node.admin_state();
  const bool in_maintenance = admin == hadoop::DatanodeInfo::IN_MAINTENANCE ||
                              admin == hadoop::DatanodeInfo::ENTERING_MAINTENANCE;
  if (!holder.live && !in_maintenance) return std::nullopt;
  if (holder.verdict == ReplicaVerdict::kAccused || holder.verdict == ReplicaVerdict::kMismatched) {
    return CopyState::kCorrupt;
  }
  if (holder.verdict != ReplicaVerdict::kGood) return std::nullopt;
  switch (admin) {
    case hadoop::DatanodeInfo::DECOMMISSION_INPROGRESS:
      return CopyState::kDecommissioning;
    case hadoop::DatanodeInfo::DECOMMISSIONED:
      return CopyState::kDecommissioned;
    case hadoop::DatanodeInfo::ENTERING_MAINTENANCE:
      return holder.live ? CopyState::kEnteringMaintenance : CopyState::kInMaintenance;
    case hadoop::DatanodeInfo::IN_MAINTENANCE:
      return CopyState::kInMaintenance;
    default:
      return holder.excess ? CopyState::kExcess : CopyState::kLive;
  }
}

std::string_view DamageOf(const BlockRow& row, const InspectedHolder& holder) {
  if (holder.verdict == ReplicaVerdict::kGood) return "";
  const bool missized = holder.replica.length != BytesAtIndex(row, holder.index);
  return missized ? "SIZE_MISMATCH" : "CORRUPTION_REPORTED";
}

/// Counts the distinct pieces, and marks the repeats that Hadoop does not count.
int CountDistinct(const BlockRow& row, std::vector<BlockCopy>& copies) {
  std::vector<BlockCopy*> best_first;
  for (BlockCopy& copy : copies) {
    if (copy.state < CopyState::kRedundant) best_first.push_back(&copy);
  }
  std::ranges::sort(best_first, {}, &BlockCopy::state);
  int pieces = 0;
  for (auto at = best_first.begin(); at != best_first.end(); ++at) {
    BlockCopy& copy = **at;
    const bool repeats = std::any_of(best_first.begin(), at, [&](const BlockCopy* other) {
      return row.layout.policy ? other->index == copy.index
                               : other->node.id().datanode_uuid() == copy.node.id().datanode_uuid();
    });
    if (!repeats) ++pieces;
    if (repeats && copy.state <= CopyState::kDecommissioning) copy.state = CopyState::kRedundant;
  }
  return pieces;
}

std::vector<BlockCopy> TargetsAsCopies(const hadoop::LocatedBlock& located) {
  std::vector<BlockCopy> copies;
  copies.reserve(located.locs_size());
  const std::string& indices = located.block_indices();
  for (int i = 0; i < located.locs_size(); ++i) {
    copies.push_back({.node = located.locs(i),
                      .disk_id = located.storage_ids(i),
                      .disk_type = located.storage_types(i),
                      .index = indices.empty() ? 0 : static_cast<std::uint8_t>(indices[i])});
  }
  return copies;
}

}  // namespace

std::optional<std::string_view> AdminStateName(const BlockCopy& copy, bool with_maintenance) {
  const auto admin = copy.node.admin_state();
  if (admin == hadoop::DatanodeInfo::DECOMMISSIONED) return "DECOMMISSIONED";
  if (admin == hadoop::DatanodeInfo::DECOMMISSION_INPROGRESS) return "DECOMMISSIONING";
  if (admin == hadoop::DatanodeInfo::NORMAL || !with_maintenance) return std::nullopt;
  return admin == hadoop::DatanodeInfo::IN_MAINTENANCE ? "IN MAINTENANCE" : "ENTERING MAINTENANCE";
}

Result<BlockHealth> BlockHealth::Of(const BlockManager& blocks, const BlockRow& row) {
  BlockHealth health{.needed = PiecesToRead(row), .expected = PiecesWhenWhole(row)};
  if (row.state != BlockState::kComplete) {
    health.copies = TargetsAsCopies(blocks.LocateForWriter(row, 0));
    return health;
  }
  ASSIGN_OR_RETURN(BlockInspection inspection, blocks.Inspect(row));
  health.copies.reserve(inspection.holders.size());
  for (InspectedHolder& holder : inspection.holders) {
    const std::optional<CopyState> state = CopyStateOf(holder);
    if (!state) continue;
    health.copies.push_back({.node = std::move(holder.node),
                             .disk_id = std::move(holder.disk_id),
                             .disk_type = holder.storage_type,
                             .index = holder.index,
                             .state = *state,
                             .reason = DamageOf(row, holder),
                             .stale_node = holder.stale,
                             .stale_disk = !holder.reported});
  }
  health.pieces = CountDistinct(row, health.copies);
  health.racks_lacking = std::max(inspection.racks_wanted, inspection.badly_placed ? 1 : 0);
  return health;
}

int BlockHealth::Count(CopyState state) const {
  return static_cast<int>(std::ranges::count(copies, state, &BlockCopy::state));
}

Result<std::vector<BlockRow>> LostBlocks(const View& view, const Inode& file) {
  std::vector<BlockRow> lost;
  for (std::uint64_t index = 0; index < file.row.file().blocks(); ++index) {
    ASSIGN_OR_RETURN(PlacedBlock block, UpheldBlockAt(view.rows(), file, index));
    if (block.row.state != BlockState::kComplete) continue;
    ASSIGN_OR_RETURN(const BlockHealth health, BlockHealth::Of(view.blocks(), block.row));
    if (health.lost()) lost.push_back(std::move(block.row));
  }
  return lost;
}

std::optional<std::string> DoubtAboutLosses(const View& view) {
  const Result<void> certain = view.blocks().RequireAllHeardFrom();
  if (certain) return std::nullopt;
  return "These blocks may yet come back: " + Printable(certain.error().message());
}

}  // namespace weft::namenode::fsck
