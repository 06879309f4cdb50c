#include "datanode/store/store_settings.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/result.h"

namespace weft::datanode {
namespace {

constexpr std::string_view kToleratedKey = "dfs.datanode.failed.volumes.tolerated";

/// The most specific form of `key` that is set, in Hadoop's order.
std::string KeyForDisk(const Config& config, std::string_view key,
                       const StorageDirectory& directory) {
  const std::string type = absl::AsciiStrToLower(directory.type);
  for (const std::string& suffix : {directory.path + "." + type, directory.path, type}) {
    std::string specific = fmt::format("{}.{}", key, suffix);
    if (!config.GetString(specific, "").empty()) return specific;
  }
  return std::string(key);
}

Result<Reserve::Rule> ReserveRule(const Config& config) {
  using enum Reserve::Rule;
  constexpr std::string_view kKey = "dfs.datanode.du.reserved.calculator";
  constexpr std::array<std::pair<std::string_view, Reserve::Rule>, 4> kClasses = {
      {{"ReservedSpaceCalculatorAbsolute", kBytes},
       {"ReservedSpaceCalculatorPercentage", kPercent},
       {"ReservedSpaceCalculatorConservative", kGreater},
       {"ReservedSpaceCalculatorAggressive", kLesser}}};
  const std::string name = config.GetString(kKey, "");
  // Hadoop would ignore a percentage that is set alone.
  if (name.empty()) return kGreater;
  for (const auto& [java_class, rule] : kClasses) {
    if (name.ends_with(java_class)) return rule;
  }
  return Fail(Code::kInvalidArgument,
              "{} is \"{}\"; it must end in ReservedSpaceCalculatorAbsolute, or likewise in "
              "Percentage, Conservative or Aggressive",
              kKey, name);
}

}  // namespace

Result<StoreSettings> StoreSettings::From(const Config& config, std::size_t disks) {
  using std::chrono::milliseconds;
  using std::chrono::seconds;
  constexpr std::string_view kTimeoutKey = "dfs.datanode.disk.check.timeout";
  StoreSettings settings;
  ASSIGN_OR_RETURN(settings.tolerated_failures,
                   config.GetInt(kToleratedKey, kAllButOne, kAllButOne));
  if (std::cmp_greater_equal(settings.tolerated_failures, disks)) {
    return Fail(Code::kInvalidArgument, "{} is {}, but must be less than the number of disks, {}",
                kToleratedKey, settings.tolerated_failures, disks);
  }
  ASSIGN_OR_RETURN(settings.check_timeout,
                   config.GetDuration(kTimeoutKey, std::chrono::minutes(10), milliseconds(1)));
  if (settings.check_timeout < seconds(1)) {
    return Fail(Code::kInvalidArgument, "{} must be at least 1s; a bare number is milliseconds",
                kTimeoutKey);
  }
  ASSIGN_OR_RETURN(
      settings.removal_patience,
      config.GetDuration("weft.datanode.disk.removal.timeout", seconds(30), seconds(1)));
  return settings;
}

Result<void> StoreSettings::RequireEnough(std::size_t working, std::size_t failed) const {
  if (working == 0) return Fail(Code::kIo, "no disk is left");
  if (tolerated_failures == kAllButOne || std::cmp_less_equal(failed, tolerated_failures))
    return {};
  return Fail(Code::kIo, "{} of {} disks failed, and {} is {}", failed, working + failed,
              kToleratedKey, tolerated_failures);
}

Result<Reserve> Reserve::From(const Config& config, const StorageDirectory& directory) {
  Reserve reserve;
  ASSIGN_OR_RETURN(reserve.rule, ReserveRule(config));
  ASSIGN_OR_RETURN(reserve.bytes,
                   config.GetBytes(KeyForDisk(config, "dfs.datanode.du.reserved", directory), 0));
  ASSIGN_OR_RETURN(
      reserve.percent,
      config.GetInt(KeyForDisk(config, "dfs.datanode.du.reserved.pct", directory), 0, 0, 100));
  return reserve;
}

std::uint64_t Reserve::BytesOf(std::uint64_t capacity_bytes) const {
  const std::uint64_t share =
      (capacity_bytes / 100 * percent) + (capacity_bytes % 100 * percent / 100);
  switch (rule) {
    case Rule::kBytes:
      return bytes;
    case Rule::kPercent:
      return share;
    case Rule::kLesser:
      return std::min(bytes, share);
    case Rule::kGreater:
      break;
  }
  return std::max(bytes, share);
}

}  // namespace weft::datanode
