#pragma once

#include <chrono>
#include <cstdint>

#include "common/result.h"
#include "weft/config.h"

namespace weft::namenode {

/// What the site files say about storage policies.
struct StoragePolicySettings {
  static Result<StoragePolicySettings> From(const Config& config);

  /// Whether they may be set, unset and satisfied. Those that are set apply all the same.
  bool enabled = true;
  bool superuser_only = false;
  /// Of a file that has none.
  std::uint32_t default_id = 0;

  // For satisfyStoragePolicy.
  bool satisfies = true;
  std::uint32_t max_wishes = 0;
  /// How often, and after how long, a path with blocks that could not move is tried again.
  std::int64_t retries = 0;
  std::chrono::milliseconds retry_rest{};
};

}  // namespace weft::namenode
