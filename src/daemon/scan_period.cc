#include "daemon/scan_period.h"

namespace weft {

Result<std::optional<std::chrono::milliseconds>> ScanPeriod(const Config& config) {
  constexpr std::string_view kKey = "dfs.datanode.scan.period.hours";
  if (const auto number = config.GetInt(kKey, 0, INT64_MIN); number && *number < 0) {
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(const auto period, config.GetDuration(kKey, {}, std::chrono::hours(1)));
  return period.count() == 0 ? std::chrono::weeks(3) : period;
}

}  // namespace weft
