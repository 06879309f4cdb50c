#include "namenode/blocks/racks.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <vector>

#include "common/disk.h"
#include "common/log.h"
#include "namenode/blocks/rack_script.h"

namespace weft::namenode {
namespace {

constexpr std::string_view kRackMappingKey = "net.topology.node.switch.mapping.impl";
constexpr std::string_view kRackTableKey = "net.topology.table.file.name";
constexpr std::string_view kRackScriptKey = "net.topology.script.file.name";
constexpr std::string_view kTableMapping = "org.apache.hadoop.net.TableMapping";
constexpr std::string_view kScriptMapping = "org.apache.hadoop.net.ScriptBasedMapping";
constexpr std::size_t kMaxRememberedClients = 100'000;

std::string AsRackPath(const std::string& name) {
  return name.starts_with('/') ? name : "/" + name;
}

}  // namespace

Result<std::unique_ptr<RackMap>> RackMap::From(const Config& config) {
  std::unique_ptr<RackMap> racks(new RackMap);
  const std::string mapping = config.GetString(kRackMappingKey, kScriptMapping);
  if (mapping == kTableMapping) {
    const std::string path = config.GetString(kRackTableKey, "");
    if (path.empty()) return Fail(Code::kInvalidArgument, "{} needs {}", mapping, kRackTableKey);
    if (const auto loaded = racks->LoadTable(path); !loaded) {
      return loaded.error().While(kRackTableKey);
    }
    return racks;
  }
  if (mapping != kScriptMapping) {
    return Fail(Code::kInvalidArgument, "{} is {}, but Weft offers only {} and {}", kRackMappingKey,
                mapping, kScriptMapping, kTableMapping);
  }
  racks->script_ = config.GetString(kRackScriptKey, "");
  const bool is_path = racks->script_.find('/') != std::string::npos;
  if (is_path && access(racks->script_.c_str(), X_OK) != 0) {
    return SystemError(errno, racks->script_).While(kRackScriptKey);
  }
  ASSIGN_OR_RETURN(racks->script_timeout_,
                   config.GetDuration("weft.topology.script.timeout", std::chrono::seconds(5),
                                      std::chrono::milliseconds(1)));
  return racks;
}

Result<void> RackMap::LoadTable(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  ASSIGN_OR_RETURN(std::string text, ReadWholeFile(LocalDisk(), path));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::vector<std::string> words =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty()) continue;
    if (words.size() != 2) {
      return Fail(Code::kInvalidArgument, "line {} of {} is not a host and a rack", number, path);
    }
    table_[words[0]] = AsRackPath(words[1]);
  }
  return {};
}

std::string RackMap::Resolve(const std::string& ip, const std::string& host_name) {
  if (script_.empty()) {
    auto entry = table_.find(ip);
    if (entry == table_.end()) entry = table_.find(host_name);
    return entry == table_.end() ? kDefaultRack : entry->second;
  }
  const Result<std::string> rack = RunRackScript(script_, ip, script_timeout_);
  if (rack) return AsRackPath(*rack);
  LogWarning("taking {} to be in {}, since {} failed: {}", ip, kDefaultRack, script_,
             rack.error().message());
  return kDefaultRack;
}

std::string RackMap::RackOfClient(const std::string& ip) {
  if (ip.empty()) return "";
  if (script_.empty()) return Resolve(ip, ip);

  const std::lock_guard lock(mutex_);
  if (const auto known = clients_.find(ip); known != clients_.end()) return known->second;
  if (clients_.size() >= kMaxRememberedClients) clients_.clear();
  const bool asked = lookups_.TrySubmit([this, ip] {
    std::string rack = Resolve(ip, ip);
    const std::lock_guard answered(mutex_);
    clients_[ip] = std::move(rack);
  });
  if (asked) clients_.emplace(ip, "");
  return "";
}

}  // namespace weft::namenode
