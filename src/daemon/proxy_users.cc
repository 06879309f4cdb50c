#include "daemon/proxy_users.h"

#include <algorithm>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <optional>

#include "common/log.h"
#include "common/text.h"
#include "wire/socket_address.h"

namespace weft {
namespace {

// IPv4 is mapped into IPv6, so that one comparison serves both.
using Subnet = boost::asio::ip::network_v6;

// An address, or `address/bits`.
std::optional<Subnet> ParseSubnet(std::string_view text) {
  namespace ip = boost::asio::ip;
  const std::size_t slash = text.find('/');
  boost::system::error_code error;
  const ip::address address = ip::make_address(std::string(text.substr(0, slash)), error);
  const unsigned width = address.is_v4() ? 32 : 128;
  const std::optional<unsigned> bits =
      slash == std::string_view::npos ? width : ParseInteger<unsigned>(text.substr(slash + 1));
  if (error || !bits || *bits > width) return std::nullopt;
  const ip::address_v6 wide = address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4())
                                              : ip::address_v6(address.to_v6().to_bytes());
  return Subnet(wide, static_cast<std::uint16_t>(128 - width + *bits)).canonical();
}

// As in Hadoop, a star counts only if it stands alone.
bool IsWildcard(const std::vector<std::string>& names) {
  return names.size() == 1 && names.front() == "*";
}

Result<std::vector<Subnet>> ReadSubnets(const Config& config, const std::string& key) {
  const std::vector<std::string> hosts = config.GetList(key);
  if (IsWildcard(hosts)) return std::vector{Subnet()};
  std::vector<Subnet> subnets;
  for (const std::string& host : hosts) {
    std::optional<Subnet> subnet = ParseSubnet(host);
    if (!subnet && host.find('/') != std::string::npos) {
      return Fail(Code::kNotAuthorized, "{} holds '{}', not a range such as 10.1.0.0/16", key,
                  host);
    }
    if (!subnet) {
      const Result<wire::SocketAddress> resolved = wire::Resolve({.host = host});
      if (resolved) subnet = ParseSubnet(resolved->Numeric().host);
    }
    if (subnet) {
      subnets.push_back(*subnet);
    } else {
      LogWarning("{} names the unknown host {}", key, host);
    }
  }
  return subnets;
}

}  // namespace

struct ProxyUsers::Rule {
  std::vector<std::string> users;
  std::vector<std::string> groups;
  std::vector<Subnet> hosts{};

  bool Covers(const std::string& user, Groups& mapping) const {
    if (IsWildcard(users) || IsWildcard(groups) || std::ranges::count(users, user) > 0) return true;
    return !groups.empty() && std::ranges::find_first_of(groups, mapping.Of(user)) != groups.end();
  }

  bool Admits(const std::string& ip) const {
    const std::optional<Subnet> caller = ParseSubnet(ip);
    return caller && std::ranges::any_of(hosts, [&](const Subnet& subnet) {
             return Subnet(caller->address(), subnet.prefix_length()).canonical() == subnet;
           });
  }
};

ProxyUsers::ProxyUsers(const Config& config, std::shared_ptr<Groups> groups)
    : groups_(std::move(groups)), config_(std::make_shared<const Config>(config)) {}

Result<void> ProxyUsers::Authorize(const std::string& real_user, const std::string& user,
                                   const std::string& ip) {
  ASSIGN_OR_RETURN(const auto rule, RuleOf(real_user));
  if (!rule || !rule->Covers(user, *groups_)) return wire::NotAllowedToImpersonate(real_user, user);
  if (rule->Admits(ip)) return {};
  return Fail(Code::kNotAuthorized, "Unauthorized connection for super-user: {} from IP /{}",
              real_user, ip);
}

void ProxyUsers::Reload(const Config& config) {
  auto fresh = std::make_shared<const Config>(config);
  const std::lock_guard lock(mutex_);
  config_.swap(fresh);
  rules_.clear();
}

wire::IpcServer::ProxyCheck ProxyUsers::AsCheck() {
  return [this](const wire::IpcCaller& caller) {
    return Authorize(caller.real_user, caller.user, caller.ip);
  };
}

Result<std::shared_ptr<const ProxyUsers::Rule>> ProxyUsers::RuleOf(const std::string& real_user) {
  std::unique_lock lock(mutex_);
  if (const auto known = rules_.find(real_user); known != rules_.end()) return known->second;
  const std::shared_ptr<const Config> config = config_;
  lock.unlock();

  const std::string prefix = "hadoop.proxyuser." + real_user;
  Rule read{.users = config->GetList(prefix + ".users"),
            .groups = config->GetList(prefix + ".groups")};
  if (read.users.empty() && read.groups.empty()) return std::shared_ptr<const Rule>();
  ASSIGN_OR_RETURN(read.hosts, ReadSubnets(*config, prefix + ".hosts"));
  auto rule = std::make_shared<const Rule>(std::move(read));

  lock.lock();
  if (config == config_) rules_.emplace(real_user, rule);
  return rule;
}

Result<wire::IpcServer::ProxyCheck> FixedProxyCheck(const Config& config) {
  ASSIGN_OR_RETURN(auto groups, Groups::Open(config, SystemClock()));
  const auto proxies = std::make_shared<ProxyUsers>(config, std::move(groups));
  return wire::IpcServer::ProxyCheck([proxies, check = proxies->AsCheck()](
                                         const wire::IpcCaller& caller) { return check(caller); });
}

}  // namespace weft
