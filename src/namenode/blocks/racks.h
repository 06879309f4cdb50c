#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "common/result.h"
#include "common/thread_pool.h"
#include "weft/config.h"

namespace weft::namenode {

inline constexpr const char* kDefaultRack = "/default-rack";

/// Finds a host's rack by Hadoop's table or script, if either is configured. Thread-safe.
class RackMap {
 public:
  static Result<std::unique_ptr<RackMap>> From(const Config& config);

  /// Reads the table or finds the script anew. On failure nothing has changed.
  Result<void> Reload(const Config& config);

  /// May wait for the script. If that fails, the node stays in its `known` rack. Without one it
  /// gets the default rack, or an error under `dfs.namenode.reject-unresolved-dn-topology-mapping`.
  Result<std::string> RackOfDataNode(const std::string& ip, const std::string& host_name,
                                     const std::optional<std::string>& known = {});

  /// Never waits: empty until the script has answered for this address.
  std::string RackOfClient(const std::string& ip);

 private:
  struct Mapping;

  RackMap() = default;

  std::mutex mutex_;  // Guards mapping_ and clients_.
  std::shared_ptr<const Mapping> mapping_;
  std::unordered_map<std::string, std::string> clients_;
  ThreadPool lookups_{"rack-script", 1, 4};
};

}  // namespace weft::namenode
