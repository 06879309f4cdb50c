#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::datanode {

/// How far the disk balancer has come with this DataNode's latest plan.
struct MoveProgress {
  struct Pair {
    /// Directories.
    std::string source;
    std::string destination;
    std::uint64_t planned_bytes = 0;
    std::uint64_t moved_bytes = 0;
    std::uint64_t moved_replicas = 0;
    std::uint64_t errors = 0;
  };

  /// NO_PLAN, PLAN_UNDER_PROGRESS, PLAN_DONE or PLAN_CANCELLED, as in Hadoop.
  std::string state = "NO_PLAN";
  std::string plan_id{};
  std::vector<Pair> pairs{};
};

}  // namespace weft::datanode
