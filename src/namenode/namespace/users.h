#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "namenode/namespace/settings.h"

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

/// Finds users' groups, and remembers them for `hadoop.security.groups.cache.secs`. Thread-safe.
class Users {
 public:
  /// `settings` and `clock` must outlive the result.
  static Result<std::unique_ptr<Users>> Open(const Config& config, const Settings& settings,
                                             const Clock& clock);

  /// May wait for the system's user database.
  Caller Identify(const std::string& user, const std::string& ip);
  /// Has every user's groups looked up afresh.
  void ForgetGroups();

 private:
  struct Remembered {
    std::vector<std::string> groups;
    Instant until;
  };

  Users(const Settings& settings, const Clock& clock) : settings_(settings), clock_(clock) {}

  std::vector<std::string> FindGroups(const std::string& user);

  const Settings& settings_;
  const Clock& clock_;
  std::chrono::milliseconds lifetime_{};
  std::map<std::string, std::vector<std::string>> overrides_;

  std::mutex mutex_;  // Guards all below.
  Instant forgotten_ = Instant::min();
  std::unordered_map<std::string, Remembered> remembered_;
};

}  // namespace weft::namenode
