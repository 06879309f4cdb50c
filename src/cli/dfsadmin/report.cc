#include <algorithm>
#include <array>

#include "cli/dfsadmin/report_json.h"
#include "cli/dfsadmin/subcommands.h"
#include "cli/shell/format.h"

namespace weft::cli {
namespace {

struct ReportSection {
  std::string_view flag;
  std::string_view title;
  DataNodeFilter filter;
};

constexpr std::array<ReportSection, 5> kReportSections = {{
    {"-live", "Live", DataNodeFilter::kLive},
    {"-dead", "Dead", DataNodeFilter::kDead},
    {"-decommissioning", "Decommissioning", DataNodeFilter::kDecommissioning},
    {"-enteringmaintenance", "Entering maintenance", DataNodeFilter::kEnteringMaintenance},
    {"-inmaintenance", "In maintenance", DataNodeFilter::kInMaintenance},
}};

void PrintSafeModeNotice(std::uint64_t bytes_in_future) {
  PrintLine("Safe mode is ON");
  if (bytes_in_future == 0) return;
  PrintLine(
      "\nWARNING: DataNodes hold {} bytes in blocks that are newer than the namespace.\n"
      "Check that the NameNode started from the right metadata: '-safemode forceExit' deletes "
      "them.\n",
      bytes_in_future);
}

void PrintCapacity(const FsStats& stats) {
  const std::uint64_t present = stats.used_bytes + stats.remaining_bytes;
  PrintLine("Configured Capacity: {}", DescribeBytes(stats.capacity_bytes));
  PrintLine("Present Capacity: {}", DescribeBytes(present));
  PrintLine("DFS Remaining: {}", DescribeBytes(stats.remaining_bytes));
  PrintLine("DFS Used: {}", DescribeBytes(stats.used_bytes));
  PrintLine("DFS Used%: {}", FormatPercent(stats.used_bytes, present, 0));
}

// Signed, as Java prints it: a NameNode that has yet to count its blocks sends -1.
void PrintCount(std::string_view label, std::uint64_t count) {
  PrintLine("\t{}: {}", label, static_cast<std::int64_t>(count));
}

void PrintRepairCounts(const BlockStats& stats) {
  if (stats.badly_distributed) PrintCount("Badly Distributed Blocks", *stats.badly_distributed);
  if (stats.highest_priority_low_redundancy) {
    PrintCount("Low redundancy blocks with highest priority to recover",
               *stats.highest_priority_low_redundancy);
  }
  PrintCount("Pending deletion blocks", stats.pending_deletion);
}

void PrintBlockCounts(const BlockStats& replicated, const BlockStats& groups) {
  PrintLine("Replicated Blocks:");
  PrintCount("Under replicated blocks", replicated.low_redundancy);
  PrintCount("Blocks with corrupt replicas", replicated.corrupt);
  PrintCount("Missing blocks", replicated.missing);
  PrintCount("Missing blocks (with replication factor 1)", replicated.missing_with_replication_one);
  PrintRepairCounts(replicated);
  PrintLine("Erasure Coded Block Groups: ");
  PrintCount("Low redundancy block groups", groups.low_redundancy);
  PrintCount("Block groups with corrupt internal blocks", groups.corrupt);
  PrintCount("Missing block groups", groups.missing);
  PrintRepairCounts(groups);
}

std::string_view AdminStateName(AdminState state) {
  switch (state) {
    case AdminState::kDecommissioning:
      return "Decommission in progress";
    case AdminState::kDecommissioned:
      return "Decommissioned";
    case AdminState::kEnteringMaintenance:
      return "Entering maintenance";
    case AdminState::kInMaintenance:
      return "In maintenance";
    case AdminState::kNormal:
      break;
  }
  return "Normal";
}

void PrintDataNodeSpace(const DataNodeReport& node) {
  PrintLine("Configured Capacity: {}", DescribeBytes(node.capacity_bytes));
  PrintLine("DFS Used: {}", DescribeBytes(node.used_bytes));
  PrintLine("Non DFS Used: {}", DescribeBytes(node.non_dfs_used_bytes));
  PrintLine("DFS Remaining: {}", DescribeBytes(node.remaining_bytes));
  PrintLine("DFS Used%: {}", FormatPercent(node.used_bytes, node.capacity_bytes, 100));
  PrintLine("DFS Remaining%: {}", FormatPercent(node.remaining_bytes, node.capacity_bytes, 0));

  const std::uint64_t cache = node.cache_capacity_bytes;
  const std::uint64_t cache_free = cache - std::min(cache, node.cache_used_bytes);
  PrintLine("Configured Cache Capacity: {}", DescribeBytes(cache));
  PrintLine("Cache Used: {}", DescribeBytes(node.cache_used_bytes));
  PrintLine("Cache Remaining: {}", DescribeBytes(cache_free));
  PrintLine("Cache Used%: {}", FormatPercent(node.cache_used_bytes, cache, 100));
  PrintLine("Cache Remaining%: {}", FormatPercent(cache_free, cache, 0));
}

void PrintDataNode(const DataNodeReport& node) {
  // Hadoop asks DNS for the name in brackets, which can take seconds for each node.
  PrintLine("Name: {} ({})", node.address, node.host_name);
  PrintLine("Hostname: {}", node.host_name);
  if (!node.rack.empty() && node.rack != "/default-rack") PrintLine("Rack: {}", node.rack);
  if (!node.upgrade_domain.empty()) PrintLine("Upgrade domain: {}", node.upgrade_domain);
  PrintLine("Decommission Status : {}", AdminStateName(node.state));
  PrintDataNodeSpace(node);
  PrintLine("Xceivers: {}", node.transfers);
  PrintLine("Last contact: {}", FormatTime(node.last_contact, kJavaDatePattern));
  PrintLine("Last Block Report: {}", node.last_block_report
                                         ? FormatTime(*node.last_block_report, kJavaDatePattern)
                                         : "Never");
  PrintLine("Num of Blocks: {}\n\n", node.blocks);
}

bool WantsAllSections(const Options& options) {
  return !options.Has("-slownodes") &&
         std::ranges::none_of(kReportSections, [&](const ReportSection& section) {
           return options.Has(section.flag);
         });
}

Result<json::object> SectionsAsJson(const Admin& admin, const Options& options) {
  json::object sections;
  for (const ReportSection& section : kReportSections) {
    if (!WantsAllSections(options) && !options.Has(section.flag)) continue;
    ASSIGN_OR_RETURN(const auto nodes, admin.ListDataNodes(section.filter));
    sections[section.flag.substr(1)] = DataNodesAsJson(nodes);
  }
  return sections;
}

Result<void> PrintDataNodes(const Admin& admin, const Options& options) {
  const bool all = WantsAllSections(options);
  for (const ReportSection& section : kReportSections) {
    if (!all && !options.Has(section.flag)) continue;
    ASSIGN_OR_RETURN(const auto nodes, admin.ListDataNodes(section.filter));
    if (all && nodes.empty()) continue;
    PrintLine("{} datanodes ({}):\n", section.title, nodes.size());
    std::ranges::for_each(nodes, PrintDataNode);
  }
  // Weft marks no node as slow, nor does Hadoop by default.
  if (options.Has("-slownodes")) PrintLine("Slow datanodes (0):\n");
  return {};
}

Result<void> RunReport(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const FsStats stats, admin.GetFsStats());
  ASSIGN_OR_RETURN(const BlockStats replicated, admin.GetReplicatedBlockStats());
  ASSIGN_OR_RETURN(const BlockStats groups, admin.GetBlockGroupStats());
  ASSIGN_OR_RETURN(const bool safe_mode, admin.SafeMode(SafeModeAction::kGet));
  if (options.Has("--json")) {
    ASSIGN_OR_RETURN(json::object sections, SectionsAsJson(admin, options));
    PrintJson({{"safe_mode", safe_mode},
               {"capacity_bytes", stats.capacity_bytes},
               {"used_bytes", stats.used_bytes},
               {"remaining_bytes", stats.remaining_bytes},
               {"replicated_blocks", BlockStatsAsJson(replicated)},
               {"block_groups", BlockStatsAsJson(groups)},
               {"datanodes", std::move(sections)}});
    return {};
  }
  if (safe_mode) PrintSafeModeNotice(replicated.bytes_in_future + groups.bytes_in_future);
  PrintCapacity(stats);
  PrintBlockCounts(replicated, groups);
  PrintLine("\n{}", std::string(49, '-'));
  return PrintDataNodes(admin, options);
}

}  // namespace

const Subcommand kReport = {
    .name = "-report",
    .synopsis =
        "[-live] [-dead] [-decommissioning] [-enteringmaintenance] [-inmaintenance] "
        "[-slownodes] [--json]",
    .help =
        "Print the cluster's space and the health of its blocks, then its DataNodes: all, or\n"
        "those in the states given.",
    .examples =
        "hdfs dfsadmin -report -dead\n"
        "hdfs dfsadmin -report --json",
    .syntax =
        {.flags =
             "-live -dead -decommissioning -enteringmaintenance -inmaintenance -slownodes --json",
         .max_operands = 0},
    .run = RunReport,
};

}  // namespace weft::cli
