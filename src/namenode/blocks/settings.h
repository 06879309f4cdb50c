#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/clock.h"
#include "common/result.h"
#include "weft/config.h"

namespace weft::namenode {

struct BlockSettings {
  static Result<BlockSettings> From(const Config& config);

  /// The replicas that a block needs to become complete.
  int min_replication = 0;
  /// A DataNode that sends no heartbeat for this long gets no new blocks, and is read last.
  Duration stale_interval{};
  /// After this long, its blocks are rebuilt.
  Duration dead_interval{};
  /// The replicas that must stay in service while other holders are in maintenance.
  int maintenance_replication = 0;
  int default_replication = 0;
  /// Each group's parity is checked once in this time, if there is one.
  std::optional<std::chrono::milliseconds> scan_period;
  /// The share of complete blocks that must be readable for start-up to end.
  double safe_share = 0;
  int safe_data_nodes = 0;
  /// How long start-up then waits for the remaining DataNodes.
  Duration safe_mode_grace{};
  std::size_t table_memory_bytes = 0;
  std::uint32_t default_storage_policy_id = 0;
};

}  // namespace weft::namenode
