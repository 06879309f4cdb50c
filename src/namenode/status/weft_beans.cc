#include <boost/json/value.hpp>

#include "namenode/status/status.h"

namespace weft::namenode {
namespace {

namespace json = boost::json;

template <typename Number>
json::value NullUnless(bool known, Number number) {
  return known ? json::value(number) : json::value();
}

json::object PeerEntry(const NameNodeFigures& node) {
  const bool answers = node.role.has_value();
  return {{"Id", node.id},
          {"Address", node.address.ToString()},
          {"HttpAddress", node.http_address},
          {"Self", node.self},
          {"Role", answers ? kRoleNames.at(static_cast<std::size_t>(*node.role)) : "unreachable"},
          {"AppliedTxId", NullUnless(answers, node.applied_txid)},
          {"LagTxns", NullUnless(answers, node.lag)},
          {"Fault", node.fault}};
}

json::object VoterEntry(const VoterFigures& voter) {
  const journal::Member& member = voter.member;
  return {{"Address", member.address},
          {"Votes", member.votes},
          {"SyncedTxId", NullUnless(voter.lag.has_value(), member.synced.value())},
          {"LagTxns", NullUnless(voter.lag.has_value(), voter.lag.value_or(0))},
          {"Fault", member.fault ? member.fault->message() : ""}};
}

json::object NameNodeBean(const NameNodeStatus& status) {
  json::array name_nodes;
  for (const NameNodeFigures& node : status.name_nodes) name_nodes.push_back(PeerEntry(node));
  json::array voters;
  for (const VoterFigures& voter : status.journal_nodes) voters.push_back(VoterEntry(voter));
  return {{"Role", kRoleNames.at(static_cast<std::size_t>(status.role))},
          {"Id", status.self().id},
          {"Nameservice", status.nameservice},
          {"ClusterId", status.cluster_id},
          {"BlockPoolId", status.pool_id},
          {"RpcAddress", status.self().address.ToString()},
          {"Epoch", status.term.value()},
          {"AppliedTxId", status.self().applied_txid},
          {"FlushedTxId", status.flushed.value()},
          {"SafeMode", status.safe_mode},
          {"UpgradeStartTime", NullUnless(status.upgrade_unix_ms != 0, status.upgrade_unix_ms)},
          {"Inodes", status.totals.inodes},
          {"Blocks", status.totals.replicated_blocks},
          {"BlockGroups", status.totals.block_groups},
          {"OpenFiles", status.leases.files},
          {"LostAuditLines", status.audit.lost_lines},
          {"NameNodes", std::move(name_nodes)},
          {"JournalNodes", std::move(voters)}};
}

json::value CensusEntry(const CensusCounts& census, const BlockHealth& health) {
  if (!census.finished) return nullptr;
  return json::object{{"LogicalBytes", health.logical_bytes},
                      {"RawBytes", health.raw_bytes},
                      {"Missing", health.missing},
                      {"Corrupt", health.with_corrupt_replicas},
                      {"LowRedundancy", health.low_redundancy},
                      {"OneLossFromMissing", health.one_loss_from_missing},
                      {"BadlyPlaced", health.on_too_few_racks}};
}

json::object StorageBean(const NameNodeStatus& status) {
  const BlockOverview& blocks = status.blocks;
  const DataNodeTotals& nodes = status.data_node_totals;
  return {{"CapacityBytes", blocks.stats.fs.capacity()},
          {"UsedBytes", blocks.stats.fs.used()},
          {"RemainingBytes", blocks.stats.fs.remaining()},
          {"NonDfsUsedBytes", nodes.non_dfs_bytes},
          {"Replicated", CensusEntry(blocks.census, blocks.census.replicated)},
          {"Striped", CensusEntry(blocks.census, blocks.census.striped)},
          {"DefaultReplication", blocks.default_replication},
          {"PendingDeletions", blocks.stats.fs.pending_deletion_blocks()}};
}

json::object DataNodeEntry(const DataNodeFigures& node) {
  const hadoop::DatanodeId& id = node.info.id();
  const Address web{id.host_name(), static_cast<std::uint16_t>(id.info_port())};
  std::string_view state = node.live ? "live" : "dead";
  if (node.stale) state = "stale";
  json::array disks;
  for (const monitor::DiskFigures& disk : node.disks) disks.push_back(ToJson(disk));
  return {{"Uuid", id.datanode_uuid()},
          {"Host", id.host_name()},
          {"Address", node.address().ToString()},
          {"HttpAddress", web.port == 0 ? "" : web.ToString()},
          {"Rack", node.info.location()},
          {"Version", node.release},
          {"State", state},
          {"AdminState", node.admin_state()},
          {"BlocksLeft", node.blocks_left ? json::value(node.blocks_left->all) : json::value()},
          {"LastContactSeconds",
           NullUnless(node.silent_seconds.has_value(), node.silent_seconds.value_or(0))},
          {"CapacityBytes", node.info.capacity()},
          {"UsedBytes", node.info.dfs_used()},
          {"RemainingBytes", node.info.remaining()},
          {"Replicas", node.info.num_blocks()},
          {"Transfers", node.info.xceiver_count()},
          {"BytesRead", node.bytes_read},
          {"BytesWritten", node.bytes_written},
          {"Disks", std::move(disks)}};
}

}  // namespace

void AddWeftBeans(const NameNodeStatus& status, monitor::Beans& beans) {
  beans.AddWeft("NameNode", NameNodeBean(status));
  beans.AddWeft("Storage", StorageBean(status));
  if (beans.WantsWeft("DataNodes")) {
    json::object bean;
    json::array& nodes = bean["Nodes"].emplace_array();
    for (const DataNodeFigures& node : status.data_nodes) nodes.push_back(DataNodeEntry(node));
    beans.AddWeft("DataNodes", std::move(bean));
  }
  const RepairProgress& repair = status.blocks.repair;
  beans.AddWeft("Repair", {{"Queued", repair.queued_blocks},
                           {"Running", repair.running_tasks},
                           {"Completed", repair.completed_tasks},
                           {"Failed", repair.failed_tasks},
                           {"Bytes", repair.restored_bytes}});
  const BalancingProgress& balancer = status.balancer;
  beans.AddWeft("Balancer", {{"Running", balancer.running},
                             {"MovedBytes", balancer.moved_bytes},
                             {"MovedPieces", balancer.moved_pieces},
                             {"FailedMoves", balancer.failed_moves},
                             {"RunMovedBytes", balancer.run_moved_bytes},
                             {"LeftBytes", balancer.left_bytes},
                             {"MovingBytes", balancer.moving_bytes}});
}

}  // namespace weft::namenode
