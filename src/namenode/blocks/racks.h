#pragma once

#include <chrono>
#include <memory>
#include <mutex>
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

  /// May wait for the script. If that fails, logs why and gives the default rack.
  std::string Resolve(const std::string& ip, const std::string& host_name);

  /// Never waits: empty until the script has answered for this address.
  std::string RackOfClient(const std::string& ip);

 private:
  RackMap() = default;

  Result<void> LoadTable(const std::string& path);

  std::unordered_map<std::string, std::string> table_;
  std::string script_;
  std::chrono::milliseconds script_timeout_{};

  std::mutex mutex_;  // Guards clients_.
  std::unordered_map<std::string, std::string> clients_;
  ThreadPool lookups_{"rack-script", 1, 4};
};

}  // namespace weft::namenode
