#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "balancer/disks/plan_status.h"

namespace weft::balancer {

/// A plan as a DataNode is handed it.
struct SubmittedPlan {
  std::string id;
  std::string json;
  std::string file{};
  std::uint64_t version = kDiskPlanVersion;
  /// Overlooks its age, and what has since become of the disks' sizes and use.
  bool forced = false;
};

/// The DataNode that is to carry a plan out.
struct PlanSetting {
  DiskNode node;
  std::int64_t now_unix_ms = 0;
  std::chrono::milliseconds max_age{};
  /// Of its latest plan, which is not running.
  PlanStatus latest{};
};

/// The work that a plan asks for, or why it is refused. The latest plan goes on from where it was
/// cancelled.
Result<PlanStatus> AdmitPlan(const SubmittedPlan& submitted, const PlanSetting& setting);

}  // namespace weft::balancer
