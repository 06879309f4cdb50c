#include "cli/dfsadmin/report_json.h"

#include <array>

namespace weft::cli {
namespace {

json::value CountAsJson(std::optional<std::uint64_t> count) {
  if (!count || *count == UINT64_MAX) return nullptr;
  return *count;
}

json::value TimeAsJson(std::optional<FileTime> time) {
  if (!time) return nullptr;
  return time->time_since_epoch().count();
}

}  // namespace

json::array DataNodesAsJson(std::span<const DataNodeReport> nodes) {
  // By AdminState.
  static constexpr std::array kStates = {"normal", "decommissioning", "decommissioned",
                                         "entering_maintenance", "in_maintenance"};
  json::array list;
  for (const DataNodeReport& node : nodes) {
    list.push_back({{"address", node.address},
                    {"ipc_address", node.ipc_address},
                    {"host_name", node.host_name},
                    {"uuid", node.uuid},
                    {"rack", node.rack},
                    {"upgrade_domain", node.upgrade_domain},
                    {"state", kStates.at(static_cast<std::size_t>(node.state))},
                    {"capacity_bytes", node.capacity_bytes},
                    {"used_bytes", node.used_bytes},
                    {"non_dfs_used_bytes", node.non_dfs_used_bytes},
                    {"remaining_bytes", node.remaining_bytes},
                    {"transfers", node.transfers},
                    {"blocks", node.blocks},
                    {"last_contact_ms", TimeAsJson(node.last_contact)},
                    {"last_block_report_ms", TimeAsJson(node.last_block_report)}});
  }
  return list;
}

json::object BlockStatsAsJson(const BlockStats& stats) {
  return {{"low_redundancy", CountAsJson(stats.low_redundancy)},
          {"highest_priority_low_redundancy", CountAsJson(stats.highest_priority_low_redundancy)},
          {"corrupt", CountAsJson(stats.corrupt)},
          {"missing", CountAsJson(stats.missing)},
          {"missing_with_replication_one", CountAsJson(stats.missing_with_replication_one)},
          {"badly_distributed", CountAsJson(stats.badly_distributed)},
          {"pending_deletion", CountAsJson(stats.pending_deletion)},
          {"bytes_in_future", CountAsJson(stats.bytes_in_future)}};
}

}  // namespace weft::cli
