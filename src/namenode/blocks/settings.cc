#include "namenode/blocks/settings.h"

#include <algorithm>
#include <chrono>

#include "daemon/memory.h"

namespace weft::namenode {

Result<BlockSettings> BlockSettings::From(const Config& config) {
  using std::chrono_literals::operator""ms;
  using std::chrono_literals::operator""s;
  constexpr int kMinMissedHeartbeats = 3;
  constexpr std::chrono::milliseconds kLongestGrace = 3s;

  ASSIGN_OR_RETURN(const auto min_replication,
                   config.GetInt("dfs.namenode.replication.min", 1, 1, INT16_MAX));
  ASSIGN_OR_RETURN(const auto heartbeat, config.GetDuration("dfs.heartbeat.interval", 3s, 1s));
  ASSIGN_OR_RETURN(const auto stale,
                   config.GetDuration("dfs.namenode.stale.datanode.interval", 30s, 1ms));
  ASSIGN_OR_RETURN(const double share,
                   config.GetDouble("dfs.namenode.safemode.threshold-pct", 0.999));
  ASSIGN_OR_RETURN(const auto data_nodes,
                   config.GetInt("dfs.namenode.safemode.min.datanodes", 0, 0, INT32_MAX));
  ASSIGN_OR_RETURN(const auto extension,
                   config.GetDuration("dfs.namenode.safemode.extension", kLongestGrace, 1ms));
  ASSIGN_OR_RETURN(const NameNodeMemory memory, NameNodeMemory::From(config));
  return BlockSettings{
      .min_replication = static_cast<int>(min_replication),
      .heartbeat_timeout = std::max(stale, kMinMissedHeartbeats * heartbeat),
      .safe_share = share,
      .safe_data_nodes = static_cast<int>(data_nodes),
      .safe_mode_grace = std::min(extension, kLongestGrace),
      .table_memory_bytes = memory.replicas_bytes,
  };
}

}  // namespace weft::namenode
