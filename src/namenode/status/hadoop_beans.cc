#include <algorithm>
#include <boost/json/value.hpp>
#include <cmath>
#include <map>

#include "common/version.h"
#include "daemon/json_text.h"
#include "namenode/status/status.h"

namespace weft::namenode {
namespace {

namespace json = boost::json;
using hadoop::DatanodeInfo;
using monitor::Beans;

constexpr std::string_view kNamesystemClass = "server.namenode.FSNamesystem";

// A count that only the active makes is -1 elsewhere, and until it has made it.
std::int64_t AsJavaLong(std::uint64_t count) { return static_cast<std::int64_t>(count); }

double PercentOf(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

double WholeGiB(std::uint64_t bytes) { return std::round(static_cast<double>(bytes) / (1 << 30)); }

std::string_view HaStateOf(const NameNodeStatus& status) {
  if (status.role == Role::kStarting) return "initializing";
  return kRoleNames.at(static_cast<std::size_t>(status.role));
}

std::int64_t BlocksTotal(const NameNodeStatus& status) {
  return status.totals.replicated_blocks + status.totals.block_groups;
}

json::object ReplicatedBlocksState(const NameNodeStatus& status) {
  const auto& stats = status.blocks.stats.replicated;
  return {{"LowRedundancyReplicatedBlocks", AsJavaLong(stats.low_redundancy())},
          {"CorruptReplicatedBlocks", AsJavaLong(stats.corrupt_blocks())},
          {"MissingReplicatedBlocks", AsJavaLong(stats.missing_blocks())},
          {"MissingReplicationOneBlocks", AsJavaLong(stats.missing_repl_one_blocks())},
          {"BadlyDistributedBlocks", AsJavaLong(stats.badly_distributed_blocks())},
          {"BytesInFutureReplicatedBlocks", stats.blocks_in_future()},
          {"PendingDeletionReplicatedBlocks", stats.pending_deletion_blocks()},
          {"TotalReplicatedBlocks", status.totals.replicated_blocks}};
}

json::object BlockGroupsState(const NameNodeStatus& status) {
  const auto& stats = status.blocks.stats.striped;
  return {{"LowRedundancyECBlockGroups", AsJavaLong(stats.low_redundancy())},
          {"CorruptECBlockGroups", AsJavaLong(stats.corrupt_blocks())},
          {"MissingECBlockGroups", AsJavaLong(stats.missing_blocks())},
          {"BytesInFutureECBlockGroups", stats.blocks_in_future()},
          {"PendingDeletionECBlocks", stats.pending_deletion_blocks()},
          {"TotalECBlockGroups", status.totals.block_groups}};
}

json::object HighestPriorityBlocks(const NameNodeStatus& status) {
  const ClusterStats& stats = status.blocks.stats;
  return {{"HighestPriorityLowRedundancyReplicatedBlocks",
           AsJavaLong(stats.replicated.highest_prio_low_redundancy_blocks())},
          {"HighestPriorityLowRedundancyECBlocks",
           AsJavaLong(stats.striped.highest_prio_low_redundancy_blocks())}};
}

json::object UnionOf(json::object first, std::initializer_list<json::object> others) {
  for (const json::object& other : others) first.insert(other.begin(), other.end());
  return first;
}

// What FSNamesystem and FSNamesystemState both have.
json::object NamesystemFigures(const NameNodeStatus& status) {
  const hadoop::GetFsStatsResponse& fs = status.blocks.stats.fs;
  const DataNodeTotals& nodes = status.data_node_totals;
  return {
      {"CapacityTotal", fs.capacity()},
      {"CapacityUsed", fs.used()},
      {"CapacityRemaining", fs.remaining()},
      {"FilesTotal", status.totals.inodes},
      {"BlocksTotal", BlocksTotal(status)},
      {"UnderReplicatedBlocks", AsJavaLong(fs.under_replicated())},
      {"LowRedundancyBlocks", AsJavaLong(fs.under_replicated())},
      {"PendingReplicationBlocks", status.blocks.repair.running_tasks},
      {"PendingReconstructionBlocks", status.blocks.repair.running_tasks},
      {"PendingDeletionBlocks", fs.pending_deletion_blocks()},
      {"TotalLoad", nodes.transfers},
      {"VolumeFailuresTotal", nodes.failed_disks},
      {"NumLiveDataNodes", nodes.live},
      {"NumDeadDataNodes", nodes.dead},
      {"NumInServiceLiveDataNodes", nodes.live - nodes.live_by_state[DatanodeInfo::DECOMMISSIONED] -
                                        nodes.live_by_state[DatanodeInfo::IN_MAINTENANCE]},
      {"NumDecommissioningDataNodes", nodes.InState(DatanodeInfo::DECOMMISSION_INPROGRESS)},
      {"NumDecomLiveDataNodes", nodes.live_by_state[DatanodeInfo::DECOMMISSIONED]},
      {"NumDecomDeadDataNodes", nodes.dead_by_state[DatanodeInfo::DECOMMISSIONED]},
      {"NumEnteringMaintenanceDataNodes", nodes.InState(DatanodeInfo::ENTERING_MAINTENANCE)},
      {"NumInMaintenanceLiveDataNodes", nodes.live_by_state[DatanodeInfo::IN_MAINTENANCE]},
      {"NumInMaintenanceDeadDataNodes", nodes.dead_by_state[DatanodeInfo::IN_MAINTENANCE]}};
}

void AddNamesystemBeans(const NameNodeStatus& status, Beans& beans) {
  const hadoop::GetFsStatsResponse& fs = status.blocks.stats.fs;
  const std::uint64_t applied = status.self().applied_txid;
  const json::object shared = NamesystemFigures(status);
  const json::object replicated = ReplicatedBlocksState(status);
  const json::object groups = BlockGroupsState(status);
  beans.AddSource({.name = "FSNamesystem", .record = "FSNamesystem"},
                  UnionOf({{"tag.HAState", HaStateOf(status)},
                           {"MissingBlocks", AsJavaLong(fs.missing_blocks())},
                           {"MissingReplOneBlocks", AsJavaLong(fs.missing_repl_one_blocks())},
                           {"CorruptBlocks", AsJavaLong(fs.corrupt_blocks())},
                           {"CapacityTotalGB", WholeGiB(fs.capacity())},
                           {"CapacityUsedGB", WholeGiB(fs.used())},
                           {"CapacityRemainingGB", WholeGiB(fs.remaining())},
                           {"CapacityUsedNonDFS", status.data_node_totals.non_dfs_bytes},
                           {"StaleDataNodes", status.data_node_totals.stale},
                           {"NumFilesUnderConstruction", status.leases.files},
                           {"NumActiveClients", status.leases.holders},
                           {"LastWrittenTransactionId", applied},
                           {"TransactionsSinceLastCheckpoint",
                            applied - std::min(applied, status.flushed.value())}},
                          {shared, replicated, groups, HighestPriorityBlocks(status)}));
  beans.AddHadoop("FSNamesystemState", kNamesystemClass,
                  UnionOf({{"FSState", status.safe_mode.empty() ? "Operational" : "safeMode"},
                           {"NumStaleDataNodes", status.data_node_totals.stale}},
                          {shared}));
  beans.AddHadoop("ReplicatedBlocksState", kNamesystemClass, replicated);
  beans.AddHadoop("ECBlockGroupsState", kNamesystemClass, groups);
}

json::object NodeEntry(const DataNodeFigures& node) {
  return {{"xferaddr", node.address().ToString()},
          {"location", node.info.location()},
          {"uuid", node.info.id().datanode_uuid()}};
}

json::object LeavingNodeEntry(const DataNodeFigures& node) {
  json::object entry = NodeEntry(node);
  const auto& left = node.blocks_left;
  entry["underReplicatedBlocks"] = left ? AsJavaLong(left->all) : -1;
  entry["underReplicateInOpenFiles"] = left ? AsJavaLong(left->being_written) : -1;
  return entry;
}

json::object HeardNodeEntry(const DataNodeFigures& node) {
  return UnionOf(NodeEntry(node), {json::object{{"lastContact", node.silent_seconds.value_or(-1)},
                                                {"adminState", node.admin_state()}}});
}

json::object LiveNodeEntry(const DataNodeFigures& node) {
  const DatanodeInfo& info = node.info;
  json::array failed;
  for (const monitor::DiskFigures& disk : node.disks) {
    if (disk.state == monitor::DiskFigures::kFailed) failed.emplace_back(disk.directory);
  }
  const Address web{info.id().ip_addr(), static_cast<std::uint16_t>(info.id().info_port())};
  json::object entry{{"infoAddr", web.ToString()},
                     {"version", node.release},
                     {"capacity", info.capacity()},
                     {"used", info.dfs_used()},
                     {"usedSpace", info.dfs_used()},
                     {"nonDfsUsedSpace", info.non_dfs_used()},
                     {"remaining", info.remaining()},
                     {"numBlocks", info.num_blocks()},
                     {"blockPoolUsed", info.block_pool_used()},
                     {"blockPoolUsedPercent", PercentOf(info.block_pool_used(), info.capacity())},
                     {"volfails", failed.size()}};
  if (!failed.empty()) entry["failedStorageIDs"] = std::move(failed);
  if (info.has_upgrade_domain()) entry["upgradeDomain"] = info.upgrade_domain();
  return UnionOf(HeardNodeEntry(node), {entry});
}

json::object NodeLists(const NameNodeStatus& status) {
  json::object live;
  json::object dead;
  json::object decommissioning;
  json::object entering_maintenance;
  for (const DataNodeFigures& node : status.data_nodes) {
    const std::string key = Address{node.info.id().host_name(), node.address().port}.ToString();
    const DatanodeInfo::AdminState state = node.info.admin_state();
    if (node.live) {
      live[key] = LiveNodeEntry(node);
    } else {
      dead[key] = HeardNodeEntry(node);
      dead[key].as_object()["decommissioned"] = state == DatanodeInfo::DECOMMISSIONED;
    }
    if (state == DatanodeInfo::DECOMMISSION_INPROGRESS)
      decommissioning[key] = LeavingNodeEntry(node);
    if (state == DatanodeInfo::ENTERING_MAINTENANCE)
      entering_maintenance[key] = LeavingNodeEntry(node);
  }
  return {{"LiveNodes", JsonText(live)},
          {"DeadNodes", JsonText(dead)},
          {"DecomNodes", JsonText(decommissioning)},
          {"EnteringMaintenanceNodes", JsonText(entering_maintenance)}};
}

json::object NodeUsage(const NameNodeStatus& status) {
  std::vector<double> shares;
  for (const DataNodeFigures& node : status.data_nodes) {
    if (node.live && node.info.admin_state() == DatanodeInfo::NORMAL) {
      shares.push_back(PercentOf(node.info.dfs_used(), node.info.capacity()));
    }
  }
  if (shares.empty()) shares.push_back(0);
  std::ranges::sort(shares);
  const auto count = static_cast<double>(shares.size());
  const double mean = std::reduce(shares.begin(), shares.end()) / count;
  double squares = 0;
  for (const double share : shares) squares += (share - mean) * (share - mean);
  const auto text = [](double percent) { return fmt::format("{:.2f}%", percent); };
  const json::object usage{{"min", text(shares.front())},
                           {"median", text(shares[shares.size() / 2])},
                           {"max", text(shares.back())},
                           {"stdDev", text(std::sqrt(squares / count))}};
  return {{"nodeUsage", usage}};
}

json::object Versions(const NameNodeStatus& status) {
  std::map<std::string, int> counts;
  for (const DataNodeFigures& node : status.data_nodes) {
    if (node.live) ++counts[node.release];
  }
  json::array versions;
  for (const auto& [release, count] : counts) {
    versions.push_back(json::object{{"key", release}, {"value", count}});
  }
  return {{"DistinctVersionCount", counts.size()}, {"DistinctVersions", std::move(versions)}};
}

json::array JournalStatus(const NameNodeStatus& status) {
  if (status.journal_nodes.empty()) return {};
  std::vector<std::string> addresses;
  std::vector<std::string> streams;
  for (const VoterFigures& voter : status.journal_nodes) {
    addresses.push_back(voter.member.address);
    streams.push_back(
        fmt::format("{} (Written txid {})", voter.member.address, voter.member.synced));
  }
  json::array journals;
  journals.push_back(
      json::object{{"manager", fmt::format("QJM to [{}]", fmt::join(addresses, ", "))},
                   {"stream", fmt::format("{}", fmt::join(streams, ", "))},
                   {"disabled", "false"},
                   {"required", "true"}});
  return journals;
}

json::value RollingUpgradeStatus(const NameNodeStatus& status) {
  if (status.upgrade_unix_ms == 0) return nullptr;
  return json::object{
      {"blockPoolId", status.pool_id}, {"startTime", status.upgrade_unix_ms}, {"finalizeTime", 0}};
}

json::object NameNodeInfo(const NameNodeStatus& status) {
  const hadoop::GetFsStatsResponse& fs = status.blocks.stats.fs;
  const json::object txids{{"LastAppliedOrWrittenTxId", std::to_string(status.self().applied_txid)},
                           {"MostRecentCheckpointTxId", std::to_string(status.flushed.value())}};
  return UnionOf(
      {{"Version", Version()},
       {"SoftwareVersion", Version()},
       {"ClusterId", status.cluster_id},
       {"BlockPoolId", status.pool_id},
       {"NNStartedTimeInMillis", status.started_unix_ms},
       {"Safemode", status.safe_mode.empty() ? "" : "Safe mode is ON. " + status.safe_mode},
       {"RollingUpgradeStatus", RollingUpgradeStatus(status)},
       {"UpgradeFinalized", status.upgrade_unix_ms == 0},
       {"Total", fs.capacity()},
       {"Used", fs.used()},
       {"Free", fs.remaining()},
       {"NonDfsUsedSpace", status.data_node_totals.non_dfs_bytes},
       {"BlockPoolUsedSpace", fs.used()},
       {"PercentUsed", PercentOf(fs.used(), fs.capacity())},
       {"PercentBlockPoolUsed", PercentOf(fs.used(), fs.capacity())},
       {"PercentRemaining", PercentOf(fs.remaining(), fs.capacity())},
       {"TotalBlocks", BlocksTotal(status)},
       {"NumberOfMissingBlocks", AsJavaLong(fs.missing_blocks())},
       {"NumberOfMissingBlocksWithReplicationFactorOne", AsJavaLong(fs.missing_repl_one_blocks())},
       {"NodeUsage", JsonText(NodeUsage(status))},
       {"NameJournalStatus", JsonText(JournalStatus(status))},
       {"JournalTransactionInfo", JsonText(txids)}},
      {HighestPriorityBlocks(status), Versions(status), NodeLists(status)});
}

json::object NameNodeActivity(const NameNodeStatus& status) {
  const wire::IpcActivity rpc = monitor::SumOfPorts(status);
  const auto served = [&](std::initializer_list<const char*> methods) {
    Latencies calls;
    for (const char* method : methods) {
      if (rpc.methods.contains(method)) calls += rpc.methods.at(method);
    }
    return calls.count() - std::min(calls.failures, calls.count());
  };
  return {{"tag.ProcessName", "NameNode"},
          {"CreateFileOps", served({"create"})},
          {"FilesAppended", served({"append"})},
          {"FilesRenamed", served({"rename", "rename2"})},
          {"FilesTruncated", served({"truncate"})},
          {"DeleteFileOps", served({"delete"})},
          {"GetBlockLocations", served({"getBlockLocations"})},
          {"GetListingOps", served({"getListing"})},
          {"FileInfoOps", served({"getFileInfo", "getFileLinkInfo", "getLocatedFileInfo"})},
          {"AddBlockOps", served({"addBlock"})},
          {"GetAdditionalDatanodeOps", served({"getAdditionalDatanode"})},
          {"SuccessfulReReplications", status.blocks.repair.completed_tasks}};
}

}  // namespace

void AddHadoopBeans(const NameNodeStatus& status, Beans& beans) {
  AddNamesystemBeans(status, beans);
  if (beans.WantsHadoop("NameNodeInfo")) {
    beans.AddHadoop("NameNodeInfo", kNamesystemClass, NameNodeInfo(status));
  }
  beans.AddHadoop("NameNodeStatus", "server.namenode.NameNode",
                  {{"State", HaStateOf(status)},
                   {"NNRole", "NameNode"},
                   {"HostAndPort", status.self().address.ToString()},
                   {"SecurityEnabled", false},
                   {"BytesWithFutureGenerationStamps", status.blocks.stats.fs.blocks_in_future()}});
  beans.AddSource({.name = "NameNodeActivity", .record = "Namenode"}, NameNodeActivity(status));
}

}  // namespace weft::namenode
