#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/bytes.h"
#include "common/result.h"

// A plan for the disks of one DataNode, and Hadoop's JSON for it.
namespace weft::balancer {

inline constexpr std::uint64_t kDiskPlanVersion = 1;
/// A planner needs fewer steps than there are disks.
inline constexpr std::size_t kMaxPlanSteps = 256;
inline constexpr std::size_t kMaxPlanBytes = kMiB;

/// One directory of `dfs.datanode.data.dir`.
struct DataDisk {
  std::string id;
  std::string path{};
  std::string storage_type{};
  std::uint64_t capacity_bytes = 0;
  std::uint64_t used_bytes = 0;
  /// What it can still take. Not part of a plan.
  std::uint64_t remaining_bytes = 0;
  bool failed = false;
  /// The used share of all the node's disks of its type, less its own.
  double density = 0;

  double used_share() const {
    return static_cast<double>(used_bytes) / static_cast<double>(capacity_bytes);
  }
  /// It loses its replicas with the power.
  bool transient() const { return storage_type == "RAM_DISK"; }
};

struct DiskNode {
  std::string uuid;
  std::string host_name{};
  std::string ip{};
  std::uint32_t ipc_port = 0;
  std::vector<DataDisk> disks{};
};

/// Zero leaves each to the DataNode's settings.
struct StepLimits {
  std::uint64_t mib_per_second = 0;
  std::uint64_t max_errors = 0;
  std::uint64_t tolerance_percent = 0;

  bool operator==(const StepLimits&) const = default;
};

struct PlanStep {
  /// As the whole plan will leave them.
  DataDisk source;
  DataDisk destination;
  std::uint64_t bytes = 0;
  /// The used share that the disks of this type are brought to.
  double ideal_share = 0;
  StepLimits limits{};
};

struct DiskPlan {
  std::string node_uuid;
  std::string node_name{};
  std::uint32_t ipc_port = 0;
  std::int64_t made_unix_ms = 0;
  std::vector<PlanStep> steps{};
};

std::string PlanJson(const DiskPlan& plan);
/// kInvalidArgument, naming what is wrong.
Result<DiskPlan> ParsePlan(std::string_view json);
/// The SHA-1 of a plan's text, in lower-case hexadecimal.
std::string PlanIdOf(std::string_view json);

/// What Hadoop's tool keeps beside a plan, as a record of the cluster before it.
std::string ClusterJson(const std::vector<DiskNode>& nodes);

}  // namespace weft::balancer
