#pragma once

#include <array>
#include <chrono>
#include <string_view>

#include "balancer/disks/plan.h"
#include "weft/config.h"

namespace weft::balancer {

struct DiskBalancerSettings {
  static constexpr std::array<std::string_view, 8> kKeys = {
      "dfs.disk.balancer.block.tolerance.percent",
      "dfs.disk.balancer.enabled",
      "dfs.disk.balancer.max.disk.errors",
      "dfs.disk.balancer.max.disk.throughputInMBperSec",
      "dfs.disk.balancer.plan.threshold.percent",
      "dfs.disk.balancer.plan.valid.interval",
      "weft.disk.balancer.auto.enabled",
      "weft.disk.balancer.auto.interval"};

  static Result<DiskBalancerSettings> From(const Config& config);

  /// With the defaults in the place of zeros.
  StepLimits Complete(const StepLimits& limits) const;

  bool enabled = true;
  StepLimits defaults{};
  double threshold_percent = 0;
  std::chrono::milliseconds max_plan_age{};
  /// Whether the DataNode plans for itself, and how long after its last look or plan.
  bool automatic = false;
  std::chrono::milliseconds automatic_interval{};
};

}  // namespace weft::balancer
