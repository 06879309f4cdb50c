#pragma once

#include <vector>

#include "namenode/blocks/admin/blocks_to_leave.h"
#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/census.h"
#include "namenode/blocks/repair/progress.h"
#include "namenode/blocks/roster_node.h"

namespace weft::namenode {

/// What monitoring shows of DataNodes and blocks.
struct BlockOverview {
  /// The moment by which to judge the nodes.
  Instant now;
  /// Those of `dfsadmin -report`, in its order.
  std::vector<NodeRef> nodes;
  /// The last census. It is not finished on a follower, or before the active's first.
  CensusCounts census;
  ClusterStats stats;
  RepairProgress repair;
  LeavingNodes leaving;
  int default_replication = 0;
};

}  // namespace weft::namenode
