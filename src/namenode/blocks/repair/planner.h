#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "namenode/blocks/repair/cluster_watch.h"
#include "namenode/blocks/repair/loads.h"
#include "namenode/blocks/repair/target_pool.h"

namespace weft::namenode {

/// One task for a block, and what it takes.
struct RepairPlan {
  NodeRef runner;
  proto::Task task;
  /// Of its targets, and of the sources that it should read. It waits while any is closed.
  std::vector<Gate> gates;
};

struct PlanningContext {
  const TargetPool& targets;
  Loads& loads;
  ClusterWatch& watch;
  /// The uuids of nodes that have failed this block lately. They are a last resort.
  std::span<const std::string> shunned;
  /// The block's. Null if the targets have only one type of disk.
  const StoragePolicy* policy = nullptr;
};

/// Has a replica that a reader accused checked by its own DataNode. Absent if there is none.
std::optional<RepairPlan> PlanVerification(const BlockRow& row,
                                           std::span<const ReplicaHolder> holders,
                                           const PlanningContext& context);

/// Makes as many of the pieces that the block needs as there are targets for, or else one that
/// spreads it better. Absent if there is no target.
std::optional<RepairPlan> PlanRestore(const BlockRow& row, std::span<const ReplicaHolder> holders,
                                      const Assessment& assessment, const PlanningContext& context);

}  // namespace weft::namenode
