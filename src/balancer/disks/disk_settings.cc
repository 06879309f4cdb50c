#include "balancer/disks/disk_settings.h"

namespace weft::balancer {
namespace {

using namespace std::chrono_literals;

/// As in Hadoop, a value below `least` stands for the default.
Result<std::uint64_t> CountOrDefault(const Config& config, std::string_view key,
                                     std::int64_t fallback, std::int64_t least) {
  ASSIGN_OR_RETURN(const std::int64_t count, config.GetInt(key, fallback, INT64_MIN));
  return static_cast<std::uint64_t>(count < least ? fallback : count);
}

}  // namespace

Result<DiskBalancerSettings> DiskBalancerSettings::From(const Config& config) {
  DiskBalancerSettings settings;
  ASSIGN_OR_RETURN(settings.enabled, config.GetBool("dfs.disk.balancer.enabled", true));
  ASSIGN_OR_RETURN(
      settings.defaults.mib_per_second,
      CountOrDefault(config, "dfs.disk.balancer.max.disk.throughputInMBperSec", 10, 1));
  ASSIGN_OR_RETURN(settings.defaults.max_errors,
                   CountOrDefault(config, "dfs.disk.balancer.max.disk.errors", 5, 0));
  ASSIGN_OR_RETURN(settings.defaults.tolerance_percent,
                   CountOrDefault(config, "dfs.disk.balancer.block.tolerance.percent", 10, 1));
  ASSIGN_OR_RETURN(settings.threshold_percent,
                   config.GetDouble("dfs.disk.balancer.plan.threshold.percent", 10));
  const bool is_percentage = settings.threshold_percent >= 0 && settings.threshold_percent <= 100;
  if (!is_percentage) {
    return Fail(Code::kInvalidArgument,
                "dfs.disk.balancer.plan.threshold.percent is {}, not from 0 to 100",
                settings.threshold_percent);
  }
  ASSIGN_OR_RETURN(settings.max_plan_age,
                   config.GetDuration("dfs.disk.balancer.plan.valid.interval", 24h, 1ms));
  ASSIGN_OR_RETURN(settings.automatic, config.GetBool("weft.disk.balancer.auto.enabled", false));
  ASSIGN_OR_RETURN(settings.automatic_interval,
                   config.GetDuration("weft.disk.balancer.auto.interval", 10min, 1s));
  return settings;
}

StepLimits DiskBalancerSettings::Complete(const StepLimits& limits) const {
  const auto chosen = [&](std::uint64_t StepLimits::* limit) {
    return limits.*limit != 0 ? limits.*limit : defaults.*limit;
  };
  return {.mib_per_second = chosen(&StepLimits::mib_per_second),
          .max_errors = chosen(&StepLimits::max_errors),
          .tolerance_percent = chosen(&StepLimits::tolerance_percent)};
}

}  // namespace weft::balancer
