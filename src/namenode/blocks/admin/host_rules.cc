#include "namenode/blocks/admin/host_rules.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "common/log.h"
#include "common/text_file.h"
#include "wire/socket_address.h"

namespace weft::namenode {
namespace {

constexpr std::string_view kIncludeKey = "dfs.hosts";
constexpr std::string_view kExcludeKey = "dfs.hosts.exclude";
constexpr std::string_view kProviderKey = "dfs.namenode.hosts.provider.classname";
constexpr std::string_view kPlainProvider =
    "org.apache.hadoop.hdfs.server.blockmanagement.HostFileManager";
constexpr std::string_view kJsonProvider =
    "org.apache.hadoop.hdfs.server.blockmanagement.CombinedHostFileManager";
constexpr std::size_t kMaxHostEntries = 100'000;

Result<std::vector<HostEntry>> ReadHostEntries(const std::string& path, bool json) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  Result<std::vector<HostEntry>> entries = json ? ParseJsonHosts(text) : ParsePlainHosts(text);
  if (!entries && !json && ParseJsonHosts(text)) {
    return Fail(Code::kInvalidArgument, "{} is JSON, which needs {} set to {}", path, kProviderKey,
                kJsonProvider);
  }
  if (!entries) return entries.error().While(path);
  if (entries->size() > kMaxHostEntries) {
    return Fail(Code::kInvalidArgument, "{} lists {} hosts, past the limit of {}", path,
                entries->size(), kMaxHostEntries);
  }
  return entries;
}

}  // namespace

std::optional<std::string> LookUpHost(const std::string& host) {
  const Result<wire::SocketAddress> address = wire::Resolve({.host = host});
  if (!address) return std::nullopt;
  return address->Numeric().host;
}

Result<HostRules> HostRules::Load(const Config& config, const HostLookup& look_up) {
  const std::string provider = config.GetString(kProviderKey, kPlainProvider);
  if (provider != kPlainProvider && provider != kJsonProvider) {
    return Fail(Code::kInvalidArgument, "{} is {}, but Weft offers only {} and {}", kProviderKey,
                provider, kPlainProvider, kJsonProvider);
  }
  HostRules rules;
  const auto add = [&](std::string_view key, FileKind kind) -> Result<void> {
    const std::string path = config.GetString(key, "");
    const Result<void> added = path.empty() ? Result<void>() : rules.AddFile(path, kind, look_up);
    return added ? added : added.error().While(key);
  };
  if (provider == kPlainProvider) {
    RETURN_IF_ERROR(add(kIncludeKey, FileKind::kInclude));
    RETURN_IF_ERROR(add(kExcludeKey, FileKind::kExclude));
    return rules;
  }
  RETURN_IF_ERROR(add(kIncludeKey, FileKind::kCombined));
  if (!config.GetString(kExcludeKey, "").empty()) {
    LogWarning("{} is not read, since the JSON file of {} says who leaves", kExcludeKey,
               kIncludeKey);
  }
  return rules;
}

Result<void> HostRules::AddFile(const std::string& path, FileKind kind, const HostLookup& look_up) {
  ASSIGN_OR_RETURN(std::vector<HostEntry> entries,
                   ReadHostEntries(path, kind == FileKind::kCombined));
  for (HostEntry& entry : entries) {
    if (kind == FileKind::kExclude) entry.wish = HostEntry::Wish::kDecommission;
    // As in Hadoop, a JSON file that lists only leavers keeps no one out.
    if (entry.wish == HostEntry::Wish::kServe) admits_all_ = false;
    const std::string& host = entry.address.host;
    // Lists outlive the names of retired hosts, so this must not stop a NameNode from starting.
    std::string ip = look_up(host).value_or("");
    if (ip.empty()) LogWarning("{}: line {}: {} has no IP address", path, entry.line, host);
    by_host_.emplace(host, listed_.size());
    if (!ip.empty() && ip != host) by_host_.emplace(ip, listed_.size());
    listed_.push_back(
        {.entry = std::move(entry), .ip = std::move(ip), .includes = kind != FileKind::kExclude});
  }
  return {};
}

std::vector<std::size_t> HostRules::Fitting(const HostIdentity& node) const {
  std::vector<std::size_t> fitting;
  for (const std::string& host : {node.ip, absl::AsciiStrToLower(node.host_name)}) {
    for (auto [each, end] = by_host_.equal_range(host); each != end; ++each) {
      const std::uint16_t port = listed_[each->second].entry.address.port;
      if (port == 0 || port == node.port) fitting.push_back(each->second);
    }
  }
  std::ranges::sort(fitting);
  return fitting;
}

HostRule HostRules::For(const HostIdentity& node) const {
  HostRule rule{.included = admits_all_};
  for (const std::size_t position : Fitting(node)) {
    const auto& [entry, ip, includes] = listed_[position];
    rule.included = rule.included || includes;
    rule.excluded = rule.excluded || entry.wish == HostEntry::Wish::kDecommission;
    if (entry.wish == HostEntry::Wish::kMaintain) {
      rule.maintenance_end_unix_ms =
          std::max(rule.maintenance_end_unix_ms, entry.maintenance_end_unix_ms);
    }
    if (rule.upgrade_domain.empty()) rule.upgrade_domain = entry.upgrade_domain;
  }
  return rule;
}

std::vector<HostRules::Listed> HostRules::Unheard(const std::vector<HostIdentity>& known) const {
  std::vector<bool> heard(listed_.size());
  for (const HostIdentity& node : known) {
    for (const std::size_t position : Fitting(node)) heard[position] = true;
  }
  std::vector<Listed> unheard;
  std::set<Address> taken;
  for (std::size_t position = 0; position < listed_.size(); ++position) {
    const Listed& each = listed_[position];
    if (heard[position] || !each.includes) continue;
    const Address address{.host = each.ip.empty() ? each.entry.address.host : each.ip,
                          .port = each.entry.address.port};
    if (taken.insert(address).second) unheard.push_back(each);
  }
  return unheard;
}

}  // namespace weft::namenode
