#include "namenode/blocks/settings.h"

#include <algorithm>
#include <chrono>

#include "daemon/memory.h"
#include "daemon/scan_period.h"
#include "namenode/blocks/policy_settings.h"

namespace weft::namenode {

Result<BlockSettings> BlockSettings::From(const Config& config) {
  using std::chrono_literals::operator""ms;
  using std::chrono_literals::operator""s;
  constexpr int kMinMissedHeartbeats = 3;
  constexpr int kHeartbeatsUntilDead = 10;
  constexpr std::chrono::milliseconds kLongestInterval = std::chrono::years(1);
  constexpr std::chrono::milliseconds kLongestGrace = 3s;

  ASSIGN_OR_RETURN(const auto min_replication,
                   config.GetInt("dfs.namenode.replication.min", 1, 1, INT16_MAX));
  ASSIGN_OR_RETURN(const auto heartbeat, config.GetDuration("dfs.heartbeat.interval", 3s, 1s));
  ASSIGN_OR_RETURN(const auto stale,
                   config.GetDuration("dfs.namenode.stale.datanode.interval", 30s, 1ms));
  ASSIGN_OR_RETURN(const auto recheck,
                   config.GetDuration("dfs.namenode.heartbeat.recheck-interval", 300s, 1ms));
  ASSIGN_OR_RETURN(const auto maintenance_replication,
                   config.GetInt("dfs.namenode.maintenance.replication.min", 1, 0, INT16_MAX));
  ASSIGN_OR_RETURN(const auto replication, config.GetInt("dfs.replication", 3, 1, INT16_MAX));
  ASSIGN_OR_RETURN(const auto scan_period, ScanPeriod(config));
  ASSIGN_OR_RETURN(const double share,
                   config.GetDouble("dfs.namenode.safemode.threshold-pct", 0.999));
  ASSIGN_OR_RETURN(const auto data_nodes,
                   config.GetInt("dfs.namenode.safemode.min.datanodes", 0, 0, INT32_MAX));
  ASSIGN_OR_RETURN(const auto extension,
                   config.GetDuration("dfs.namenode.safemode.extension", kLongestGrace, 1ms));
  ASSIGN_OR_RETURN(const NameNodeMemory memory, NameNodeMemory::From(config));
  ASSIGN_OR_RETURN(const auto policies, StoragePolicySettings::From(config));
  return BlockSettings{
      .min_replication = static_cast<int>(min_replication),
      .stale_interval =
          std::min(std::max(stale, kMinMissedHeartbeats * heartbeat), kLongestInterval),
      .dead_interval =
          std::min((2 * recheck) + (kHeartbeatsUntilDead * heartbeat), kLongestInterval),
      .maintenance_replication = static_cast<int>(maintenance_replication),
      .default_replication = static_cast<int>(replication),
      .scan_period = scan_period,
      .safe_share = share,
      .safe_data_nodes = static_cast<int>(data_nodes),
      .safe_mode_grace = std::min(extension, kLongestGrace),
      .table_memory_bytes = memory.replicas_bytes,
      .default_storage_policy_id = policies.default_id,
  };
}

}  // namespace weft::namenode
