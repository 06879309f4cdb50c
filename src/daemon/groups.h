#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "common/host.h"
#include "daemon/group_overrides.h"

namespace weft {

/// Finds users' groups as the site files say, and remembers them for a while. Thread-safe.
class Groups {
 public:
  using AskHost = std::function<std::vector<std::string>(const std::string& user)>;

  /// `clock` must outlive the result.
  static Result<std::shared_ptr<Groups>> Open(const Config& config, const Clock& clock,
                                              AskHost ask_host = GroupsOf);

  /// May wait for the system's user database.
  std::vector<std::string> Of(const std::string& user);
  /// Has every user's groups looked up afresh.
  void Forget();

 private:
  struct Remembered {
    std::vector<std::string> groups;
    Instant until;
  };

  explicit Groups(const Clock& clock) : clock_(clock) {}

  const Clock& clock_;
  std::chrono::milliseconds lifetime_{};
  std::chrono::milliseconds lifetime_of_none_{};
  GroupOverrides overrides_;
  AskHost ask_host_;  // Empty if the host is not to be asked.

  std::mutex mutex_;  // Guards all below.
  Instant forgotten_ = Instant::min();
  std::unordered_map<std::string, Remembered> remembered_;
};

}  // namespace weft
