#pragma once

#include <span>

#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/census.h"
#include "namenode/blocks/roster.h"
#include "namenode/blocks/safe_mode.h"

namespace weft::namenode {

/// Puts the counts in the form that `dfsadmin -report` and `df` read.
ClusterStats SummarizeCluster(std::span<const NodeRef> live_nodes, const CensusCounts& blocks,
                              const FutureReplicas& future);

}  // namespace weft::namenode
