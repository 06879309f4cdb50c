#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "namenode/browse/describe.h"
#include "namenode/fsck/block_health.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/permissions.h"
#include "wire/convert.h"

namespace weft::namenode::browse {
namespace {

using fsck::BlockCopy;
using fsck::BlockHealth;
using fsck::CopyState;

constexpr std::size_t kBlocksOnBrowsedPage = 20;
// In search of unhealthy ones.
constexpr std::uint64_t kBlocksSearchedForPage = 2000;

std::string_view PieceStateName(CopyState state) {
  switch (state) {
    case CopyState::kLive:
      return "live";
    case CopyState::kDecommissioning:
    case CopyState::kDecommissioned:
      return "leaving";
    case CopyState::kEnteringMaintenance:
    case CopyState::kInMaintenance:
      return "maintenance";
    case CopyState::kExcess:
    case CopyState::kRedundant:
      return "excess";
    case CopyState::kCorrupt:
      break;
  }
  return "corrupt";
}

std::string_view BlockHealthName(const BlockRow& row, const BlockHealth& health) {
  if (row.state != BlockState::kComplete) return "open";
  if (health.lost()) return health.corrupt() ? "corrupt" : "missing";
  if (health.pieces < health.expected) return "degraded";
  return health.racks_lacking > 0 ? "misplaced" : "healthy";
}

boost::json::object DescribePiece(int index, std::string_view state,
                                  const hadoop::DatanodeInfo& node, const std::string& disk_id) {
  return {{"index", index},
          {"state", state},
          {"rack", node.location()},
          {"host", node.id().host_name()},
          {"address", wire::TransferAddress(node.id()).ToString()},
          {"disk", disk_id}};
}

/// An index for each piece of which there is no sound copy; that of a replica is 0.
boost::json::array LackingPieces(const BlockRow& row, const BlockHealth& health) {
  if (!row.layout.policy) return boost::json::array(health.expected - health.pieces, 0);
  boost::json::array lacking;
  for (int index = 0; index < row.layout.policy->width(); ++index) {
    const auto is_it = [index](const BlockCopy& copy) {
      return copy.index == index && copy.state != CopyState::kCorrupt;
    };
    if (BytesAtIndex(row, index) > 0 && std::ranges::none_of(health.copies, is_it)) {
      lacking.emplace_back(index);
    }
  }
  return lacking;
}

/// Where lacking pieces were, so that the operator knows which DataNodes to bring back.
Result<void> AddDeadHolders(const View& view, const BlockRow& row, const BlockHealth& health,
                            boost::json::array& pieces) {
  ASSIGN_OR_RETURN(const BlockInspection inspection, view.blocks().Inspect(row));
  for (const InspectedHolder& holder : inspection.holders) {
    if (holder.live || holder.verdict != ReplicaVerdict::kGood) continue;
    if (std::ranges::count(health.copies, holder.disk_id, &BlockCopy::disk_id) > 0) continue;
    pieces.emplace_back(DescribePiece(holder.index, "dead", holder.node, holder.disk_id));
  }
  return {};
}

Result<boost::json::object> DescribeBrowsedBlock(const View& view, std::uint64_t index,
                                                 const PlacedBlock& block,
                                                 const BlockHealth& health) {
  const BlockRow& row = block.row;
  boost::json::array pieces;
  for (const BlockCopy& copy : health.copies) {
    pieces.emplace_back(
        DescribePiece(copy.index, PieceStateName(copy.state), copy.node, copy.disk_id));
  }
  boost::json::array lacking;
  if (row.state == BlockState::kComplete && health.pieces < health.expected) {
    lacking = LackingPieces(row, health);
    RETURN_IF_ERROR(AddDeadHolders(view, row, health, pieces));
  }
  return boost::json::object{{"index", index},
                             {"name", fsck::BlockNameOf(row.id)},
                             {"offset", block.offset},
                             {"length", row.length},
                             {"health", BlockHealthName(row, health)},
                             {"sound", health.pieces},
                             {"needed", health.needed},
                             {"expected", health.expected},
                             {"pieces", std::move(pieces)},
                             {"lacking", std::move(lacking)}};
}

}  // namespace

Result<boost::json::object> DescribeBlocks(const View& view, const Path& file, std::uint64_t first,
                                           bool only_unhealthy) {
  RETURN_IF_ERROR(RequireAccess(view, file, kRead));
  const std::uint64_t count = file.last().row.file().blocks();
  boost::json::array blocks;
  std::uint64_t index = first;
  for (; index < count && index - first < kBlocksSearchedForPage &&
         blocks.size() < kBlocksOnBrowsedPage;
       ++index) {
    ASSIGN_OR_RETURN(const PlacedBlock block, UpheldBlockAt(view.rows(), file.last(), index));
    ASSIGN_OR_RETURN(const BlockHealth health, BlockHealth::Of(view.blocks(), block.row));
    const std::string_view verdict = BlockHealthName(block.row, health);
    if (only_unhealthy && (verdict == "healthy" || verdict == "open")) continue;
    ASSIGN_OR_RETURN(auto described, DescribeBrowsedBlock(view, index, block, health));
    blocks.emplace_back(std::move(described));
  }
  boost::json::object page{{"blocks", std::move(blocks)}, {"next", nullptr}};
  if (index < count) page["next"] = index;
  return page;
}

}  // namespace weft::namenode::browse
