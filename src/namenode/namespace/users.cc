#include "namenode/namespace/users.h"

#include "common/host.h"
#include "daemon/group_overrides.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kMaxRememberedUsers = 10'000;

}  // namespace

Result<std::unique_ptr<Users>> Users::Open(const Config& config, const Settings& settings,
                                           const Clock& clock) {
  std::unique_ptr<Users> users(new Users(settings, clock));
  ASSIGN_OR_RETURN(users->lifetime_,
                   config.GetDuration("hadoop.security.groups.cache.secs", std::chrono::minutes(5),
                                      std::chrono::seconds(1)));
  ASSIGN_OR_RETURN(users->overrides_, ReadGroupOverrides(config));
  return users;
}

Caller Users::Identify(const std::string& user, const std::string& ip) {
  Caller caller{.user = user, .ip = ip, .groups = FindGroups(user)};
  caller.superuser = user == settings_.superuser || caller.InGroup(settings_.supergroup);
  return caller;
}

void Users::ForgetGroups() {
  const std::lock_guard lock(mutex_);
  remembered_.clear();
  forgotten_ = clock_.Now();
}

std::vector<std::string> Users::FindGroups(const std::string& user) {
  if (const auto fixed = overrides_.find(user); fixed != overrides_.end()) return fixed->second;
  const Instant now = clock_.Now();
  {
    const std::lock_guard lock(mutex_);
    const auto found = remembered_.find(user);
    if (found != remembered_.end() && now < found->second.until) return found->second.groups;
  }
  std::vector<std::string> groups = GroupsOf(user);
  const std::lock_guard lock(mutex_);
  if (now <= forgotten_) return groups;  // They may be from before the change that was meant.
  if (remembered_.size() >= kMaxRememberedUsers) remembered_.erase(remembered_.begin());
  remembered_[user] = {.groups = groups, .until = now + lifetime_};
  return groups;
}

}  // namespace weft::namenode
