#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "daemon/groups.h"
#include "wire/ipc_server.h"

namespace weft {

/// Who may act for whom, by `hadoop.proxyuser.NAME.{users,groups,hosts}`. Thread-safe.
class ProxyUsers {
 public:
  ProxyUsers(const Config& config, std::shared_ptr<Groups> groups);

  /// Fails with kNotAuthorized unless `real_user`, calling from `ip`, may act as `user`. May wait
  /// for DNS and for the system's user database.
  Result<void> Authorize(const std::string& real_user, const std::string& user,
                         const std::string& ip);
  /// The rules of `config` hold from the next call on, on open connections too.
  void Reload(const Config& config);

  /// For a server, which this must outlive.
  wire::IpcServer::ProxyCheck AsCheck();

 private:
  struct Rule;

  Result<std::shared_ptr<const Rule>> RuleOf(const std::string& real_user);

  const std::shared_ptr<Groups> groups_;

  std::mutex mutex_;  // Guards all below.
  std::shared_ptr<const Config> config_;
  // Only of names that the site files have, so callers cannot make it grow.
  std::unordered_map<std::string, std::shared_ptr<const Rule>> rules_;
};

/// The same for a daemon that never reloads its rules.
Result<wire::IpcServer::ProxyCheck> FixedProxyCheck(const Config& config);

}  // namespace weft
