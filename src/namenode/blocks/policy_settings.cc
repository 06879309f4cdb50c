#include "namenode/blocks/policy_settings.h"

#include <absl/strings/ascii.h>

#include "namenode/blocks/storage_policy.h"

namespace weft::namenode {

Result<StoragePolicySettings> StoragePolicySettings::From(const Config& config) {
  StoragePolicySettings settings;
  ASSIGN_OR_RETURN(settings.enabled, config.GetBool("dfs.storage.policy.enabled", true));
  ASSIGN_OR_RETURN(settings.superuser_only,
                   config.GetBool("dfs.storage.policy.permissions.superuser-only", false));

  constexpr std::string_view kDefaultKey = "dfs.storage.default.policy";
  const std::string name = config.GetString(kDefaultKey, "HOT");
  const StoragePolicy* policy = StoragePolicyNamed(name);
  if (policy == nullptr) {
    return Fail(Code::kInvalidArgument, "{} is \"{}\", which is no storage policy", kDefaultKey,
                name);
  }
  settings.default_id = policy->id;

  constexpr std::string_view kModeKey = "dfs.storage.policy.satisfier.mode";
  const std::string mode = absl::AsciiStrToLower(config.GetString(kModeKey, "external"));
  if (mode != "external" && mode != "none") {
    return Fail(Code::kInvalidArgument, "{} is \"{}\"; it must be external or none", kModeKey,
                mode);
  }
  settings.satisfies = mode != "none";
  ASSIGN_OR_RETURN(
      settings.max_wishes,
      config.GetInt("dfs.storage.policy.satisfier.max.outstanding.paths", 10'000, 1, INT32_MAX));
  ASSIGN_OR_RETURN(settings.retries,
                   config.GetInt("dfs.storage.policy.satisfier.retry.max.attempts", 3, 0));
  ASSIGN_OR_RETURN(settings.retry_rest,
                   config.GetDuration("dfs.storage.policy.satisfier.self.retry.timeout.millis",
                                      std::chrono::minutes(5), std::chrono::milliseconds(1)));
  return settings;
}

}  // namespace weft::namenode
