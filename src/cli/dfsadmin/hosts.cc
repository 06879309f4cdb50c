// -refreshNodes and -printTopology.

#include <array>
#include <map>

#include "cli/dfsadmin/each_name_node.h"
#include "cli/dfsadmin/report_json.h"
#include "cli/dfsadmin/subcommands.h"
#include "common/text.h"

namespace weft::cli {
namespace {

Result<void> RunRefreshNodes(Shell& shell, const Options& /*options*/) {
  return ForEachNameNode(shell, [](const Admin& admin, const std::string& name) -> Result<void> {
    const std::string whose = name.empty() ? "" : " for " + name;
    const Result<void> refreshed = admin.RefreshNodes();
    if (!refreshed && !name.empty()) Warn("Refresh nodes failed" + whose);
    RETURN_IF_ERROR(refreshed);
    PrintLine("Refresh nodes successful{}", whose);
    return {};
  });
}

Result<void> RunPrintTopology(Shell& shell, const Options& options) {
  // By AdminState. Hadoop words them otherwise in -report.
  static constexpr std::array kStates = {"In Service", "Decommission In Progress", "Decommissioned",
                                         "Entering Maintenance", "In Maintenance"};
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const auto nodes, admin.ListDataNodes(DataNodeFilter::kAll));
  if (options.Has("--json")) {
    PrintJson({{"datanodes", DataNodesAsJson(nodes)}});
    return {};
  }
  std::map<std::string, std::string> by_rack;
  for (const DataNodeReport& node : nodes) {
    by_rack[node.rack] += fmt::format("   {} ({}) {}\n", node.address, Printable(node.host_name),
                                      kStates.at(static_cast<std::size_t>(node.state)));
  }
  for (const auto& [rack, lines] : by_rack) PrintLine("Rack: {}\n{}", Printable(rack), lines);
  return {};
}

}  // namespace

const Subcommand kRefreshNodes = {
    .name = "-refreshNodes",
    .help =
        "Have each NameNode read its dfs.hosts and dfs.hosts.exclude again, and its rack table.\n"
        "That begins and ends decommission and maintenance. A bad file changes nothing.",
    .examples = "hdfs dfsadmin -refreshNodes",
    .syntax = {.max_operands = 0},
    .run = RunRefreshNodes,
};

const Subcommand kPrintTopology = {
    .name = "-printTopology",
    .synopsis = "[--json]",
    .help = "Print each rack with its DataNodes.",
    .examples = "hdfs dfsadmin -printTopology",
    .syntax = {.flags = "--json", .max_operands = 0},
    .run = RunPrintTopology,
};

}  // namespace weft::cli
