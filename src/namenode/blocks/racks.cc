#include "namenode/blocks/racks.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <chrono>

#include "common/log.h"
#include "common/text_file.h"
#include "namenode/blocks/admin/host_entry.h"
#include "namenode/blocks/rack_script.h"

namespace weft::namenode {
namespace {

constexpr std::string_view kRackMappingKey = "net.topology.node.switch.mapping.impl";
constexpr std::string_view kRackTableKey = "net.topology.table.file.name";
constexpr std::string_view kRackScriptKey = "net.topology.script.file.name";
constexpr std::string_view kTableMapping = "org.apache.hadoop.net.TableMapping";
constexpr std::string_view kScriptMapping = "org.apache.hadoop.net.ScriptBasedMapping";
constexpr std::size_t kMaxRememberedClients = 100'000;

// `/a/` and `a` must not pass for two racks.
std::string AsRackPath(const std::string& name) {
  return "/" + absl::StrJoin(absl::StrSplit(name, '/', absl::SkipEmpty()), "/");
}

using RackTable = std::unordered_map<std::string, std::string>;

Result<RackTable> ReadRackTable(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  RackTable table;
  for (const auto& [number, words] : WordLines(text)) {
    const Result<Address> address = ParseHostAddress(words.front());
    if (words.size() != 2 || !address || address->port != 0) {
      return Fail(Code::kInvalidArgument, "line {} of {} is not a host and a rack", number, path);
    }
    const std::string rack = AsRackPath(words.back());
    if (table.try_emplace(address->host, rack).first->second != rack) {
      return Fail(Code::kInvalidArgument, "line {} of {} puts {} in a second rack", number, path,
                  address->host);
    }
  }
  return table;
}

}  // namespace

struct RackMap::Mapping {
  Result<void> Load(const Config& config) {
    ASSIGN_OR_RETURN(rejects_unresolved,
                     config.GetBool("dfs.namenode.reject-unresolved-dn-topology-mapping", false));
    const std::string kind = config.GetString(kRackMappingKey, kScriptMapping);
    if (kind == kTableMapping) {
      const std::string path = config.GetString(kRackTableKey, "");
      if (path.empty()) return Fail(Code::kInvalidArgument, "{} needs {}", kind, kRackTableKey);
      Result<RackTable> read = ReadRackTable(path);
      if (!read) return read.error().While(kRackTableKey);
      table = *std::move(read);
      return {};
    }
    if (kind != kScriptMapping) {
      return Fail(Code::kInvalidArgument, "{} is {}, but Weft offers only {} and {}",
                  kRackMappingKey, kind, kScriptMapping, kTableMapping);
    }
    script = config.GetString(kRackScriptKey, "");
    const bool is_path = script.find('/') != std::string::npos;
    if (is_path && access(script.c_str(), X_OK) != 0) {
      return SystemError(errno, script).While(kRackScriptKey);
    }
    ASSIGN_OR_RETURN(script_timeout,
                     config.GetDuration("weft.topology.script.timeout", std::chrono::seconds(5),
                                        std::chrono::milliseconds(1)));
    return {};
  }

  std::string FromTable(const std::string& ip, const std::string& host_name) const {
    auto entry = table.find(ip);
    if (entry == table.end()) entry = table.find(absl::AsciiStrToLower(host_name));
    return entry == table.end() ? kDefaultRack : entry->second;
  }

  Result<std::string> FromScript(const std::string& ip,
                                 const std::optional<std::string>& fallback) const {
    const Result<std::string> rack = RunRackScript(script, ip, script_timeout);
    if (rack) return AsRackPath(*rack);
    const Error cause = rack.error().While(fmt::format("{} found no rack for {}", script, ip));
    if (!fallback) return cause;
    LogWarning("{}; taking {}", cause.message(), *fallback);
    return *fallback;
  }

  RackTable table;
  std::string script;
  std::chrono::milliseconds script_timeout{};
  bool rejects_unresolved = false;
};

Result<std::unique_ptr<RackMap>> RackMap::From(const Config& config) {
  std::unique_ptr<RackMap> racks(new RackMap);
  RETURN_IF_ERROR(racks->Reload(config));
  return racks;
}

Result<void> RackMap::Reload(const Config& config) {
  const auto mapping = std::make_shared<Mapping>();
  RETURN_IF_ERROR(mapping->Load(config));
  const std::lock_guard lock(mutex_);
  mapping_ = mapping;
  clients_.clear();
  return {};
}

Result<std::string> RackMap::RackOfDataNode(const std::string& ip, const std::string& host_name,
                                            const std::optional<std::string>& known) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Mapping> mapping = mapping_;
  lock.unlock();
  if (mapping->script.empty()) return mapping->FromTable(ip, host_name);
  return mapping->FromScript(ip, known || mapping->rejects_unresolved ? known : kDefaultRack);
}

std::string RackMap::RackOfClient(const std::string& ip) {
  if (ip.empty()) return "";
  const std::lock_guard lock(mutex_);
  if (mapping_->script.empty()) return mapping_->FromTable(ip, "");
  if (const auto known = clients_.find(ip); known != clients_.end()) return known->second;
  if (clients_.size() >= kMaxRememberedClients) clients_.clear();
  const bool asked = lookups_.TrySubmit([this, ip, mapping = mapping_] {
    std::string rack = *mapping->FromScript(ip, kDefaultRack);
    const std::lock_guard answered(mutex_);
    if (mapping == mapping_) clients_[ip] = std::move(rack);
  });
  if (asked) clients_.emplace(ip, "");
  return "";
}

}  // namespace weft::namenode
