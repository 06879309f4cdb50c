#include "namenode/blocks/cluster_stats.h"

#include "namenode/blocks/locator.h"

namespace weft::namenode {
namespace {

// Java reads it as -1, which is also its client's own figure for one that it was not given.
constexpr std::uint64_t kUncounted = UINT64_MAX;
constexpr BlockHealth kUncountedHealth = {.missing = kUncounted,
                                          .missing_with_one_replica = kUncounted,
                                          .low_redundancy = kUncounted,
                                          .one_loss_from_missing = kUncounted,
                                          .with_corrupt_replicas = kUncounted,
                                          .on_too_few_racks = kUncounted};

template <typename Response>
void FillBlockStats(const BlockHealth& health, std::uint64_t future, std::uint64_t being_deleted,
                    Response& response) {
  response.set_low_redundancy(health.low_redundancy);
  response.set_corrupt_blocks(health.with_corrupt_replicas);
  response.set_missing_blocks(health.missing);
  response.set_blocks_in_future(future);
  response.set_pending_deletion_blocks(being_deleted);
  response.set_highest_prio_low_redundancy_blocks(health.one_loss_from_missing);
  response.set_badly_distributed_blocks(health.on_too_few_racks);
}

}  // namespace

ClusterStats SummarizeCluster(std::span<const NodeRef> live_nodes, const CensusCounts& blocks,
                              const FutureReplicas& future) {
  std::uint64_t capacity = 0;
  std::uint64_t used = 0;
  std::uint64_t remaining = 0;
  Registration::Unanswered deletions;
  for (const NodeRef& node : live_nodes) {
    if (node->InService()) {
      const hadoop::DatanodeInfo info = DescribeDataNode(*node);
      capacity += info.capacity();
      used += info.dfs_used();
      remaining += info.remaining();
    }
    const Registration::Unanswered on_node = node->registration->unanswered();
    deletions.replicated += on_node.replicated;
    deletions.striped += on_node.striped;
  }

  const BlockHealth& replicated = blocks.finished ? blocks.replicated : kUncountedHealth;
  const BlockHealth& striped = blocks.finished ? blocks.striped : kUncountedHealth;
  const auto total = [&](std::uint64_t BlockHealth::* count) {
    return blocks.finished ? replicated.*count + striped.*count : kUncounted;
  };

  ClusterStats stats;
  FillBlockStats(replicated, future.replicated, deletions.replicated, stats.replicated);
  FillBlockStats(striped, future.striped, deletions.striped, stats.striped);
  stats.replicated.set_missing_repl_one_blocks(replicated.missing_with_one_replica);

  hadoop::GetFsStatsResponse& fs = stats.fs;
  fs.set_capacity(capacity);
  fs.set_used(used);
  fs.set_remaining(remaining);
  fs.set_under_replicated(total(&BlockHealth::low_redundancy));
  fs.set_corrupt_blocks(total(&BlockHealth::with_corrupt_replicas));
  fs.set_missing_blocks(total(&BlockHealth::missing));
  fs.set_missing_repl_one_blocks(replicated.missing_with_one_replica);
  fs.set_blocks_in_future(future.replicated + future.striped);
  fs.set_pending_deletion_blocks(deletions.replicated + deletions.striped);
  return stats;
}

}  // namespace weft::namenode
