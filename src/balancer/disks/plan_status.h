#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "balancer/disks/plan.h"

// How far a DataNode has come with a plan.
namespace weft::balancer {

// The keys of getDiskBalancerSetting.
inline constexpr std::string_view kBandwidthSetting = "DiskBalancerBandwidth";
inline constexpr std::string_view kDiskPathsSetting = "DiskBalancerVolumeName";

/// With Hadoop's numbers.
enum class PlanState : std::uint8_t { kNone = 0, kRunning = 1, kDone = 2, kCancelled = 3 };

/// Hadoop's, such as PLAN_DONE.
std::string_view PlanStateName(PlanState state);
Result<PlanState> PlanStateNumbered(std::uint64_t number);

/// All of a plan's steps between two disks. Bytes count checksums too, as a disk's usage does.
struct PairWork {
  std::string source_id;
  std::string destination_id;
  std::string source_path{};
  std::string destination_path{};
  std::uint64_t planned_bytes = 0;
  StepLimits limits{};

  std::uint64_t moved_bytes = 0;
  std::uint64_t moved_replicas = 0;
  std::uint64_t errors = 0;
  /// The latest error, or why the pair has stopped short.
  std::string trouble{};
  std::uint64_t started_unix_ms = 0;
  std::uint64_t seconds = 0;

  std::uint64_t left_bytes() const { return planned_bytes - std::min(planned_bytes, moved_bytes); }
  bool operator==(const PairWork&) const = default;
};

struct PlanStatus {
  PlanState state = PlanState::kNone;
  std::string plan_id{};
  std::string plan_file{};
  std::vector<PairWork> pairs{};

  bool operator==(const PlanStatus&) const = default;
};

/// What `-query -v` shows, laid out as Hadoop does. It lacks the disks' ids.
std::string PairsJson(const std::vector<PairWork>& pairs);
Result<std::vector<PairWork>> ParsePairs(std::string_view json);

/// What a DataNode stores; see docs/formats/datanode-disk.md.
struct PlanRecord {
  /// Of several records, the highest counts.
  std::uint64_t serial = 0;
  PlanStatus status{};
};

std::string RecordJson(const PlanRecord& record);
/// kUnsupported for that of a newer Weft.
Result<PlanRecord> ParseRecord(std::string_view json);

/// The value of kDiskPathsSetting: directories by disk id.
std::string DiskPathsJson(const std::vector<DataDisk>& disks);
/// Gives each disk the path that the value has for it.
Result<void> TakeDiskPaths(std::string_view json, std::vector<DataDisk>& disks);

}  // namespace weft::balancer
