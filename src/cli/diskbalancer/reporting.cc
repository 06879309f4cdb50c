// -report.
#include <algorithm>

#include "balancer/disks/planner.h"
#include "cli/diskbalancer/diskbalancer.h"
#include "cli/diskbalancer/nodes.h"
#include "cli/shell/format.h"
#include "cli/shell/json.h"
#include "common/side_by_side.h"

namespace weft::cli {
namespace {

using balancer::DataDisk;
using balancer::DiskNode;

constexpr std::size_t kUsualTopNodes = 100;

std::string DiskNodeLine(const DiskNode& node) {
  return HideUnprintable(fmt::format("{}[{}:{}] - <{}>: {} volumes with node data density {:.2f}.",
                                     node.host_name, node.ip, node.ipc_port, node.uuid,
                                     node.disks.size(), balancer::NodeDensity(node.disks)));
}

std::string DataDiskLine(const DataDisk& disk) {
  const auto share = [&](std::uint64_t bytes) {
    const auto capacity = static_cast<double>(std::max<std::uint64_t>(disk.capacity_bytes, 1));
    return static_cast<double>(bytes) / capacity;
  };
  const auto truth = [](bool value) { return value ? "True" : "False"; };
  const std::uint64_t unused = disk.capacity_bytes - disk.used_bytes;
  return fmt::format(
      "[{}: volume-{}] - {:.2f} used: {}/{}, {:.2f} free: {}/{}, isFailed: {}, isReadOnly: False, "
      "isSkip: {}, isTransient: {}.",
      disk.storage_type, HideUnprintable(disk.path), share(disk.used_bytes), disk.used_bytes,
      disk.capacity_bytes, share(unused), unused, disk.capacity_bytes, truth(disk.failed),
      truth(disk.failed), truth(disk.transient()));
}

void PrintDisksJson(const std::vector<DiskNode>& nodes) {
  json::array entries;
  for (const DiskNode& node : nodes) {
    json::array disks;
    for (const DataDisk& disk : node.disks) {
      json::object entry = {{"id", disk.id},
                            {"storage_type", disk.storage_type},
                            {"capacity_bytes", disk.capacity_bytes},
                            {"used_bytes", disk.used_bytes},
                            {"remaining_bytes", disk.remaining_bytes},
                            {"density", disk.density},
                            {"failed", disk.failed}};
      if (!disk.path.empty()) entry["path"] = disk.path;
      disks.push_back(std::move(entry));
    }
    entries.push_back(json::object{{"uuid", node.uuid},
                                   {"host_name", node.host_name},
                                   {"ipc_address", IpcAddressOf(node.ip, node.ipc_port)},
                                   {"density", balancer::NodeDensity(node.disks)},
                                   {"disks", std::move(disks)}});
  }
  PrintJson({{"nodes", std::move(entries)}});
}

Result<void> ReportMostUneven(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const std::uint64_t top, CountOption(options, "-top"));
  if (options.Has("-top") && top == 0) return Fail(Code::kInvalidArgument, "-top must be above 0");
  ASSIGN_OR_RETURN(const DiskCensus census, DiskCensus::Take(shell));
  std::vector<DiskNode> nodes = census.nodes();
  std::ranges::stable_sort(nodes, std::greater(),
                           [](const DiskNode& node) { return balancer::NodeDensity(node.disks); });
  nodes.resize(std::min<std::size_t>(nodes.size(), top > 0 ? top : kUsualTopNodes));
  if (options.Has("--json")) {
    PrintDisksJson(nodes);
    return {};
  }
  PrintLine("Processing report command");
  if (top == 0) PrintLine("No top limit specified, using default top value {}.", kUsualTopNodes);
  PrintLine("Reporting top {} DataNode(s) benefiting from running DiskBalancer.", nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    PrintLine("{}/{} {}", i + 1, nodes.size(), DiskNodeLine(nodes[i]));
  }
  Print("\n");
  return {};
}

Result<void> ReportNamedNodes(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const auto distinct, NodeNamesIn(options.Value("-node")));
  ASSIGN_OR_RETURN(const DiskCensus census, DiskCensus::Take(shell));
  const std::vector<std::string> names(distinct.begin(), distinct.end());
  std::vector<Result<DiskNode>> answers(names.size(), DiskNode());
  SideBySide(names.size(), [&](std::size_t i) { answers[i] = census.Describe(names[i]); });
  std::vector<DiskNode> nodes;
  for (Result<DiskNode>& answer : answers) {
    if (answer) {
      nodes.push_back(*std::move(answer));
    } else {
      shell.Report(answer.error());
    }
  }
  if (options.Has("--json")) {
    PrintDisksJson(nodes);
    return {};
  }
  PrintLine("Processing report command");
  PrintLine("Reporting volume information for DataNode(s). These DataNode(s) are parsed from '{}'.",
            options.Value("-node"));
  for (const DiskNode& node : nodes) {
    std::vector<std::string> lines;
    std::ranges::transform(node.disks, std::back_inserter(lines), DataDiskLine);
    std::ranges::sort(lines);
    PrintLine("{}\n{}\n", DiskNodeLine(node), fmt::join(lines, "\n"));
  }
  Print("\n");
  return {};
}

Result<void> ReportDisks(Shell& shell, const Options& options) {
  return options.Has("-node") ? ReportNamedNodes(shell, options) : ReportMostUneven(shell, options);
}

}  // namespace

const Subcommand kDiskReport = {
    .name = "-report",
    .synopsis = "[-top <count> | -node <node>,...] [--json]",
    .help =
        "Lists the DataNodes whose disks are the most uneven. A node's density is the sum of how\n"
        "far each disk's used share is from that of all its disks of that type.\n"
        "-top  How many to list; 100.\n"
        "-node  Shows each disk of these nodes, or of those in the file that a file:// URI names.\n"
        "--json  Prints one JSON object.",
    .examples =
        "hdfs diskbalancer -report -top 5\n"
        "hdfs diskbalancer -report -node worker7,worker8 --json",
    .syntax = {.flags = "--json", .valued = "-top -node", .max_operands = 0},
    .run = ReportDisks};

}  // namespace weft::cli
