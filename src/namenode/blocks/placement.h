#pragma once

#include <functional>
#include <string>
#include <vector>

#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/held_room.h"
#include "namenode/blocks/roster.h"

namespace weft::namenode {

struct PlacementContext {
  std::vector<NodeRef> nodes;
  Instant now;
  const HeldRoom& held;
  std::string client_rack;
  int min_replication = 1;
  const StoragePolicy* policy = StoragePolicyById(kHotPolicyId);
};

/// See BlockManager::ChooseTargets.
///
/// Favoured nodes come first. The first replica is as near to the writer as can be, the second is
/// in another rack, the third in the second's rack, and further ones even the racks out. A group
/// has one internal block a node, spread evenly over racks.
///
/// All that is among the nodes with room on a type that the policy lacks, and then on its
/// fallbacks. Other types only make up the pieces beyond the least that a block needs, unless the
/// cluster has none of the policy's.
Result<std::vector<BlockTarget>> PlaceBlock(const PlacementRequest& request,
                                            const PlacementContext& context);

/// What a block has already, and how many targets are to join it.
struct Addition {
  std::vector<NodeRef> existing;
  int count = 1;
  /// If set, the lowest decides between nodes that spread the block equally well.
  std::function<int(const RosterNode&)> load;
  /// The disks that the existing pieces are on.
  TypeCounts held{};
  /// No type stands in for those that the policy lacks.
  bool strict = false;
};

/// See BlockManager::ChooseAdditional.
Result<std::vector<BlockTarget>> PlaceMore(const PlacementRequest& request,
                                           const PlacementContext& context,
                                           const Addition& addition);

/// Any of the node's durable disks that can take `bytes` more. Null if there is none.
const RosterDisk* DiskWithRoom(const RosterNode& node, std::uint64_t bytes, const HeldRoom& held,
                               std::optional<hadoop::StorageType> type = {});

/// 0 on the client's host, 1 in its rack, 2 elsewhere.
int DistanceTo(const RosterNode& node, const std::string& client_ip,
               const std::string& client_rack);

}  // namespace weft::namenode
