#include "namenode/namespace/users.h"

#include "daemon/proxy_users.h"

namespace weft::namenode {

Result<std::unique_ptr<Users>> Users::Open(const Config& config, const Settings& settings,
                                           const Clock& clock) {
  std::unique_ptr<Users> users(new Users(settings));
  ASSIGN_OR_RETURN(users->groups_, Groups::Open(config, clock));
  users->proxies_ = std::make_shared<ProxyUsers>(config, users->groups_);
  return users;
}

Caller Users::Identify(const std::string& user, const std::string& ip) {
  Caller caller{.user = user, .ip = ip, .groups = groups_->Of(user)};
  caller.superuser = user == settings_.superuser || caller.InGroup(settings_.supergroup);
  return caller;
}

void Users::ForgetGroups() { groups_->Forget(); }

}  // namespace weft::namenode
