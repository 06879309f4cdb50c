#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/address.h"
#include "common/result.h"
#include "namenode/blocks/admin/host_entry.h"
#include "weft/config.h"

namespace weft::namenode {

/// What the hosts files say of one DataNode.
struct HostRule {
  bool included = true;
  bool excluded = false;
  /// Until then it is to be in maintenance, even if excluded.
  std::int64_t maintenance_end_unix_ms = 0;
  std::string upgrade_domain;
};

/// A DataNode as an entry may name it.
struct HostIdentity {
  std::string ip;
  std::string host_name;
  std::uint32_t port = 0;
};

/// A host's IP address, if it has one.
using HostLookup = std::function<std::optional<std::string>(const std::string& host)>;
std::optional<std::string> LookUpHost(const std::string& host);

/// `dfs.hosts` and `dfs.hosts.exclude` as of one moment. By default they admit every DataNode.
class HostRules {
 public:
  struct Listed {
    HostEntry entry;
    std::string ip;  ///< Empty if the name has no address.
    bool includes = false;
  };

  /// Reads the files and looks up their names. An error names the key, the file and the line.
  static Result<HostRules> Load(const Config& config, const HostLookup& look_up = LookUpHost);

  /// An entry fits by its IP address, or by the name that the DataNode gives itself.
  HostRule For(const HostIdentity& node) const;

  /// The entries of `dfs.hosts` that fit none of `known`, without repeats.
  std::vector<Listed> Unheard(const std::vector<HostIdentity>& known) const;

 private:
  enum class FileKind : std::uint8_t { kInclude, kExclude, kCombined };

  Result<void> AddFile(const std::string& path, FileKind kind, const HostLookup& look_up);
  /// Positions in listed_, in the order of the files.
  std::vector<std::size_t> Fitting(const HostIdentity& node) const;

  std::vector<Listed> listed_;
  std::unordered_multimap<std::string, std::size_t> by_host_;  // By name, and by IP address.
  bool admits_all_ = true;
};

}  // namespace weft::namenode
