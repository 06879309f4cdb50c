#include "namenode/blocks/admin/node_report.h"

#include <algorithm>
#include <tuple>

#include "common/site.h"
#include "namenode/blocks/admin/node_states.h"
#include "namenode/blocks/locator.h"
#include "namenode/blocks/racks.h"

namespace weft::namenode {
namespace {

bool BelongsInReport(const RosterNode& node, hadoop::DatanodeReportType type, Instant now) {
  switch (type) {
    case hadoop::LIVE:
      return node.LiveAt(now);
    case hadoop::DEAD:
      return !node.LiveAt(now);
    case hadoop::DECOMMISSIONING:
      return node.admin_state == hadoop::DatanodeInfo::DECOMMISSION_INPROGRESS;
    case hadoop::ENTERING_MAINTENANCE:
      return node.admin_state == hadoop::DatanodeInfo::ENTERING_MAINTENANCE;
    case hadoop::IN_MAINTENANCE:
      return node.admin_state == hadoop::DatanodeInfo::IN_MAINTENANCE;
    case hadoop::ALL:
      break;
  }
  return true;
}

NodeRef UnheardNode(const HostRules::Listed& listed, const HostRules& rules, const Clock& clock) {
  const Address& address = listed.entry.address;
  RosterNode node{.rack = kDefaultRack};
  node.hello.set_ip(listed.ip.empty() ? address.host : listed.ip);
  node.hello.set_host_name(address.host);
  node.hello.set_transfer_port(address.port == 0 ? kDataTransferPort : address.port);
  node.hello.set_ipc_port(kDataNodeIpcPort);
  ApplyRule(node, rules.For(IdentityOf(node.hello)), clock);
  MarkReleased(node);
  return std::make_shared<const RosterNode>(std::move(node));
}

}  // namespace

std::vector<NodeRef> NodesInReport(const Roster& roster, hadoop::DatanodeReportType type,
                                   const Clock& clock) {
  std::vector<NodeRef> nodes = roster.All();
  if (type == hadoop::ALL || type == hadoop::DEAD) {
    std::vector<HostIdentity> known;
    known.reserve(nodes.size());
    for (const NodeRef& node : nodes) known.push_back(IdentityOf(node->hello));
    const std::shared_ptr<const HostRules> rules = roster.rules();
    for (const auto& listed : rules->Unheard(known)) {
      nodes.push_back(UnheardNode(listed, *rules, clock));
    }
  }
  std::ranges::sort(nodes, {}, [](const NodeRef& node) {
    return std::tuple<const std::string&, std::uint32_t>(node->hello.ip(),
                                                         node->hello.transfer_port());
  });
  const Instant now = clock.Now();
  std::erase_if(nodes, [&](const NodeRef& node) {
    return !node->included || !BelongsInReport(*node, type, now);
  });
  return nodes;
}

hadoop::DatanodeInfos ReportDataNodes(const Roster& roster, hadoop::DatanodeReportType type,
                                      const Clock& clock) {
  hadoop::DatanodeInfos report;
  for (const NodeRef& node : NodesInReport(roster, type, clock)) {
    *report.add_datanodes() = DescribeDataNode(*node);
  }
  return report;
}

hadoop::DatanodeStorageReports ReportStorage(const Roster& roster, hadoop::DatanodeReportType type,
                                             const Clock& clock) {
  hadoop::DatanodeStorageReports reports;
  for (const NodeRef& node : NodesInReport(roster, type, clock)) {
    hadoop::DatanodeStorageReports::Node& entry = *reports.add_nodes();
    *entry.mutable_info() = DescribeDataNode(*node);
    for (const RosterDisk& disk : node->disks) {
      const proto::DiskUsage& usage = disk.usage;
      hadoop::StorageReport& report = *entry.add_disks();
      report.set_storage_uuid(usage.disk_id());
      report.mutable_storage()->set_storage_uuid(usage.disk_id());
      report.mutable_storage()->set_storage_type(disk.type);
      report.set_capacity(usage.capacity_bytes());
      report.set_dfs_used(usage.used_bytes());
      report.set_block_pool_used(usage.used_bytes());
      report.set_remaining(usage.remaining_bytes());
      report.set_non_dfs_used(
          usage.capacity_bytes() -
          std::min(usage.capacity_bytes(), usage.used_bytes() + usage.remaining_bytes()));
    }
  }
  return reports;
}

}  // namespace weft::namenode
