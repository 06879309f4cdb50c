#include "daemon/groups.h"

#include "common/log.h"

namespace weft {
namespace {

constexpr std::size_t kMaxRememberedUsers = 10'000;

// Hadoop's own mappings that ask the host have "Unix" in their names.
bool MappingAsksHost(const Config& config) {
  constexpr std::string_view kKey = "hadoop.security.group.mapping";
  const std::string mapping = config.GetString(kKey, "");
  if (mapping.ends_with(".NullGroupsMapping")) return false;
  if (!mapping.empty() && mapping.find("BasedUnixGroups") == std::string::npos) {
    LogWarning("{} is {}, which Weft cannot run; groups are those that this host knows", kKey,
               mapping);
  }
  return true;
}

}  // namespace

Result<std::shared_ptr<Groups>> Groups::Open(const Config& config, const Clock& clock,
                                             AskHost ask_host) {
  using std::chrono::seconds;
  std::shared_ptr<Groups> groups(new Groups(clock));
  ASSIGN_OR_RETURN(groups->lifetime_, config.GetDuration("hadoop.security.groups.cache.secs",
                                                         seconds(300), seconds(1)));
  // Zero or less turns it off.
  ASSIGN_OR_RETURN(
      const std::int64_t negative_seconds,
      config.GetInt("hadoop.security.groups.negative-cache.secs", 30, INT32_MIN, INT32_MAX));
  groups->lifetime_of_none_ = seconds(negative_seconds);
  ASSIGN_OR_RETURN(groups->overrides_, ReadGroupOverrides(config));
  if (MappingAsksHost(config)) groups->ask_host_ = std::move(ask_host);
  return groups;
}

std::vector<std::string> Groups::Of(const std::string& user) {
  if (const auto fixed = overrides_.find(user); fixed != overrides_.end()) return fixed->second;
  if (!ask_host_) return {};
  const Instant now = clock_.Now();
  {
    const std::lock_guard lock(mutex_);
    const auto found = remembered_.find(user);
    if (found != remembered_.end() && now < found->second.until) return found->second.groups;
  }
  std::vector<std::string> groups = ask_host_(user);
  const std::lock_guard lock(mutex_);
  if (now <= forgotten_) return groups;  // They may be from before the change that was meant.
  // All go, or users who never return would keep their places from those who do.
  if (remembered_.size() >= kMaxRememberedUsers) remembered_.clear();
  remembered_[user] = {.groups = groups,
                       .until = now + (groups.empty() ? lifetime_of_none_ : lifetime_)};
  return groups;
}

void Groups::Forget() {
  const std::lock_guard lock(mutex_);
  remembered_.clear();
  forgotten_ = clock_.Now();
}

}  // namespace weft
