#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/result.h"
#include "weft/config.h"

// How much memory a daemon may keep resident, and how it is shared out.
namespace weft {

/// A daemon's start-up sets this to its budget, which is how the parts below learn of it.
inline constexpr std::string_view kMemoryBudgetKey = "weft.memory.budget";

struct MemoryBudget {
  std::uint64_t bytes = 0;
  /// Where the figure comes from, for messages.
  std::string source;
};

struct HostMemory {
  std::uint64_t physical_bytes = 0;
  /// The lowest limit of this process's cgroup, version 1 or 2, and those above it.
  std::optional<std::uint64_t> cgroup_bytes{};

  std::uint64_t usable_bytes() const {
    return std::min(physical_bytes, cgroup_bytes.value_or(physical_bytes));
  }

  /// From `/proc` and `/sys` under `root`.
  static Result<HostMemory> Read(const std::string& root = {});
};

/// The budget of the daemon named `role`: `asked`, or else the setting, or else a share of `host`.
/// Refuses one that it could not keep to.
Result<MemoryBudget> ChooseMemoryBudget(std::string_view role, std::optional<MemoryBudget> asked,
                                        const Config& config, const HostMemory& host);

struct NameNodeMemory {
  /// For the caches and write buffers of its two databases.
  std::size_t store_bytes = 0;
  std::size_t replicas_bytes = 0;
  /// For IPC requests that have partly arrived.
  std::size_t arriving_bytes = 0;

  static Result<NameNodeMemory> From(const Config& config);
};

/// For the cache and write buffers of the index of each of a DataNode's disks.
Result<std::size_t> IndexMemoryBytes(const Config& config, std::size_t disks);

/// The rest of a DataNode's.
struct TransferMemory {
  /// How many may run at once, each with a thread.
  std::size_t transfers = 0;
  /// For the packets that they are writing and the cells that they are decoding.
  std::size_t buffer_bytes = 0;

  static Result<TransferMemory> From(const Config& config);
};

}  // namespace weft
