#include "namenode/status/status.h"

#include <algorithm>

#include "namenode/blocks/locator.h"

namespace weft::namenode {
namespace {

using hadoop::DatanodeInfo;
using monitor::DiskFigures;
using monitor::Labels;
using monitor::Metrics;

std::vector<DiskFigures> DiskFiguresOf(const RosterNode& node) {
  const proto::DataNodeCondition& condition = node.condition;
  std::vector<DiskFigures> disks;
  for (const RosterDisk& disk : node.disks) {
    const std::string& id = disk.usage.disk_id();
    const bool stalled = std::ranges::count(condition.stalled_disk_ids(), id) > 0;
    disks.push_back(
        {.id = id,
         .directory = condition.directories().contains(id) ? condition.directories().at(id) : "",
         .type = disk.usage.storage_type(),
         .state = stalled ? DiskFigures::kStalled : DiskFigures::kWorking,
         .capacity_bytes = disk.usage.capacity_bytes(),
         .used_bytes = disk.usage.used_bytes(),
         .remaining_bytes = disk.usage.remaining_bytes(),
         .replicas = disk.usage.replica_count()});
  }
  for (const std::string& directory : condition.failed_directories()) {
    disks.push_back({.directory = directory, .state = DiskFigures::kFailed});
  }
  return disks;
}

void AddRoleMetrics(const NameNodeStatus& status, Metrics& metrics) {
  for (const std::string_view role : kRoleNames) {
    metrics.Add("weft_namenode_role", "1 for the role that this NameNode has.",
                role == kRoleNames.at(static_cast<std::size_t>(status.role)),
                {{"role", std::string(role)}});
  }
  metrics.Add("weft_namenode_safe_mode", "1 in safe mode.", !status.safe_mode.empty());
  metrics.Add("weft_namenode_upgrading", "1 from an upgrade's preparation until it is finalized.",
              status.upgrade_unix_ms != 0);
  metrics.Add("weft_namenode_epoch", "The epoch in which it is the active, or 0.",
              status.term.value());
  metrics.Add("weft_namenode_applied_txid", "The last edit applied.", status.self().applied_txid);
  metrics.Add("weft_namenode_flushed_txid", "A restart replays the edits after this one.",
              status.flushed.value());
  for (const NameNodeFigures& node : status.name_nodes) {
    const Labels labels = {{"namenode", node.id.empty() ? node.address.ToString() : node.id}};
    metrics.Add("weft_namenode_peer_up", "1 if that NameNode answers this one.",
                node.role.has_value(), labels);
    if (!node.role) continue;
    metrics.Add("weft_namenode_peer_lag_txns", "Edits by which it trails the furthest NameNode.",
                node.lag, labels);
  }
  for (const VoterFigures& voter : status.journal_nodes) {
    const Labels labels = {{"journalnode", voter.member.address}};
    metrics.Add("weft_namenode_voter_up", "1 if that JournalNode votes and has no fault.",
                voter.member.votes && !voter.member.fault, labels);
    if (!voter.lag) continue;
    metrics.Add("weft_namenode_voter_lag_txns", "Entries by which it trails the furthest voter.",
                *voter.lag, labels);
  }
}

void AddCensusMetrics(const BlockHealth& health, const Labels& layout, Metrics& metrics) {
  metrics.Add("weft_namenode_logical_bytes", "Users' bytes in complete blocks.",
              health.logical_bytes, layout);
  metrics.Add("weft_namenode_raw_bytes", "The same with all replicas or parity.", health.raw_bytes,
              layout);
  metrics.Add("weft_namenode_missing_blocks", "Blocks that cannot be read.", health.missing,
              layout);
  metrics.Add("weft_namenode_corrupt_blocks", "Blocks with a damaged replica.",
              health.with_corrupt_replicas, layout);
  metrics.Add("weft_namenode_low_redundancy_blocks", "Readable blocks that lack a piece.",
              health.low_redundancy, layout);
  metrics.Add("weft_namenode_endangered_blocks", "Those of them that one more loss would cost.",
              health.one_loss_from_missing, layout);
  metrics.Add("weft_namenode_badly_placed_blocks", "Whole blocks on too few nodes or racks.",
              health.on_too_few_racks, layout);
}

void AddBlockMetrics(const NameNodeStatus& status, Metrics& metrics) {
  const Labels replicated = {{"layout", "replicated"}};
  const Labels striped = {{"layout", "striped"}};
  constexpr std::string_view kHelp = "Replicated blocks, and block groups.";
  metrics.Add("weft_namenode_blocks", kHelp, status.totals.replicated_blocks, replicated);
  metrics.Add("weft_namenode_blocks", kHelp, status.totals.block_groups, striped);
  const BlockOverview& blocks = status.blocks;
  if (blocks.census.finished) {
    AddCensusMetrics(blocks.census.replicated, replicated, metrics);
    AddCensusMetrics(blocks.census.striped, striped, metrics);
  }
  metrics.Add("weft_namenode_default_replication", "The value of dfs.replication.",
              blocks.default_replication);
  metrics.Add("weft_namenode_pending_deletions",
              "Replicas that DataNodes have been told to delete.",
              blocks.stats.fs.pending_deletion_blocks());
  const RepairProgress& repair = blocks.repair;
  metrics.Add("weft_namenode_repair_queued_blocks", "Blocks that wait for repair.",
              repair.queued_blocks);
  metrics.Add("weft_namenode_repair_running_tasks", "Repairs under way.", repair.running_tasks);
  metrics.Add("weft_namenode_repairs_total", "Repairs done.", repair.completed_tasks);
  metrics.Add("weft_namenode_repair_failures_total", "Repairs that failed.", repair.failed_tasks);
  metrics.Add("weft_namenode_repaired_bytes_total", "Bytes restored.", repair.restored_bytes);
}

void AddDataNodeMetrics(const NameNodeStatus& status, Metrics& metrics) {
  const hadoop::GetFsStatsResponse& space = status.blocks.stats.fs;
  const DataNodeTotals& nodes = status.data_node_totals;
  metrics.Add("weft_namenode_capacity_bytes", "Of live DataNodes in service.", space.capacity());
  metrics.Add("weft_namenode_used_bytes", "Taken by replicas on them.", space.used());
  metrics.Add("weft_namenode_remaining_bytes", "Free for replicas on them.", space.remaining());
  metrics.Add("weft_namenode_non_dfs_used_bytes", "Taken by other files on them.",
              nodes.non_dfs_bytes);
  using Count = std::pair<const char*, std::uint64_t>;
  const std::uint64_t released = nodes.dead_by_state[DatanodeInfo::DECOMMISSIONED] +
                                 nodes.dead_by_state[DatanodeInfo::IN_MAINTENANCE];
  for (const auto& [state, count] :
       {Count("live", nodes.live - nodes.stale), Count("stale", nodes.stale),
        Count("dead", nodes.dead - released), Count("switched_off", released)}) {
    metrics.Add("weft_namenode_datanodes", "DataNodes, by whether they are heard from.", count,
                {{"state", state}});
  }
  for (const auto& [state, count] :
       {Count("decommissioning", nodes.InState(DatanodeInfo::DECOMMISSION_INPROGRESS)),
        Count("decommissioned", nodes.InState(DatanodeInfo::DECOMMISSIONED)),
        Count("entering_maintenance", nodes.InState(DatanodeInfo::ENTERING_MAINTENANCE)),
        Count("in_maintenance", nodes.InState(DatanodeInfo::IN_MAINTENANCE))}) {
    metrics.Add("weft_namenode_datanodes_out_of_service", "By what the hosts files make of them.",
                count, {{"state", state}});
  }
  for (const DataNodeFigures& node : status.data_nodes) {
    if (!node.blocks_left) continue;
    metrics.Add("weft_namenode_leaving_blocks", "Blocks that keep that DataNode from leaving.",
                node.blocks_left->all, {{"datanode", node.address().ToString()}});
  }
  metrics.Add("weft_namenode_failed_disks", "On live DataNodes.", nodes.failed_disks);
  metrics.Add("weft_namenode_stalled_disks", "On live DataNodes.", nodes.stalled_disks);
}

void AddBalancerMetrics(const BalancingProgress& balancer, Metrics& metrics) {
  metrics.Add("weft_namenode_balancer_running", "1 while a balancer runs.", balancer.running);
  metrics.Add("weft_namenode_balancer_left_bytes", "What it has yet to move.", balancer.left_bytes);
  metrics.Add("weft_namenode_balancer_moved_bytes_total", "Bytes moved between DataNodes.",
              balancer.moved_bytes);
  metrics.Add("weft_namenode_balancer_moves_total", "Replicas and internal blocks moved.",
              balancer.moved_pieces);
  metrics.Add("weft_namenode_balancer_failures_total", "Moves that failed.", balancer.failed_moves);
}

}  // namespace

DataNodeFigures DataNodeFigures::Of(const RosterNode& node, Instant now) {
  DataNodeFigures figures{.info = DescribeDataNode(node),
                          .live = node.LiveAt(now),
                          .stale = node.StaleAt(now),
                          .release = node.condition.release(),
                          .bytes_read = node.condition.bytes_read(),
                          .bytes_written = node.condition.bytes_written(),
                          .disks = DiskFiguresOf(node)};
  if (!node.hello.uuid().empty()) {
    figures.silent_seconds =
        std::max<std::int64_t>(0, (now - node.contact_at) / std::chrono::seconds(1));
  }
  return figures;
}

std::string_view DataNodeFigures::admin_state() const {
  constexpr auto kWords =
      std::to_array<std::string_view>({"In Service", "Decommission In Progress", "Decommissioned",
                                       "Entering Maintenance", "In Maintenance"});
  return kWords.at(info.admin_state());
}

Address DataNodeFigures::address() const {
  return {.host = info.id().ip_addr(), .port = static_cast<std::uint16_t>(info.id().xfer_port())};
}

void DataNodeTotals::Add(const DataNodeFigures& node) {
  ++(node.live ? live : dead);
  ++(node.live ? live_by_state : dead_by_state).at(node.info.admin_state());
  if (!node.live) return;
  if (node.stale) ++stale;
  failed_disks += std::ranges::count(node.disks, DiskFigures::kFailed, &DiskFigures::state);
  stalled_disks += std::ranges::count(node.disks, DiskFigures::kStalled, &DiskFigures::state);
  transfers += node.info.xceiver_count();
  if (node.info.admin_state() == DatanodeInfo::NORMAL) non_dfs_bytes += node.info.non_dfs_used();
}

void NameNodeStatus::AddTo(monitor::Beans& beans) const {
  AddHadoopBeans(*this, beans);
  AddWeftBeans(*this, beans);
}

void NameNodeStatus::AddTo(Metrics& metrics) const {
  AddRoleMetrics(*this, metrics);
  metrics.Add("weft_namenode_inodes", "Files and directories.", totals.inodes);
  metrics.Add("weft_namenode_open_files", "Files being written; only the active counts them.",
              leases.files);
  metrics.Add("weft_namenode_audit_lost_lines_total", "Audit lines that could not be written.",
              audit.lost_lines);
  AddBlockMetrics(*this, metrics);
  AddDataNodeMetrics(*this, metrics);
  AddBalancerMetrics(balancer, metrics);
}

}  // namespace weft::namenode
