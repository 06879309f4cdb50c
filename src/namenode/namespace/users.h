#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "common/clock.h"
#include "namenode/namespace/settings.h"

namespace weft {
class Groups;
class ProxyUsers;
}  // namespace weft

namespace weft::namenode {

/// On whose behalf an operation runs.
struct Caller {
  std::string user;
  std::string ip;
  std::vector<std::string> groups;
  bool superuser = false;

  /// For the NameNode's own work.
  static Caller NameNode() { return {.superuser = true}; }

  bool InGroup(std::string_view group) const {
    return std::ranges::find(groups, group) != groups.end();
  }
};

/// Who callers are, and for whom they may act. Thread-safe.
class Users {
 public:
  /// `settings` and `clock` must outlive the result.
  static Result<std::unique_ptr<Users>> Open(const Config& config, const Settings& settings,
                                             const Clock& clock);

  /// May wait for the system's user database.
  Caller Identify(const std::string& user, const std::string& ip);
  /// Has every user's groups looked up afresh.
  void ForgetGroups();
  ProxyUsers& proxies() { return *proxies_; }

 private:
  explicit Users(const Settings& settings) : settings_(settings) {}

  const Settings& settings_;
  std::shared_ptr<Groups> groups_;
  std::shared_ptr<ProxyUsers> proxies_;
};

}  // namespace weft::namenode
