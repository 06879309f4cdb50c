// -reconfig and -getVolumeReport, which call DataNodes.

#include <algorithm>
#include <array>

#include "cli/dfsadmin/data_node_calls.h"
#include "cli/dfsadmin/subcommands.h"
#include "cli/shell/format.h"
#include "cli/shell/json.h"
#include "common/side_by_side.h"
#include "common/text.h"
#include "hadoop/datanode_admin.pb.h"

namespace weft::cli {
namespace {

Result<std::string> StartReconfiguration(const std::string& address) {
  RETURN_IF_ERROR(AskDataNode<hadoop::Empty>(address, "startReconfiguration"));
  return fmt::format("Started reconfiguration task on node [{}].\n", address);
}

Result<std::string> ReconfigurationStatus(const std::string& address) {
  ASSIGN_OR_RETURN(const auto status,
                   AskDataNode<hadoop::ReconfigurationStatus>(address, "getReconfigurationStatus"));
  const auto date = [](std::int64_t unix_ms) {
    return FormatTime(FileTime(std::chrono::milliseconds(unix_ms)), kJavaDatePattern);
  };
  std::string text = fmt::format("Reconfiguring status for node [{}]: ", address);
  if (status.start_time() == 0) return text + "no task was found.\n";
  text += "started at " + date(status.start_time());
  if (status.end_time() == 0) return text + " and is still running.\n";
  text += fmt::format(" and finished at {}.\n", date(status.end_time()));
  for (const auto& change : status.changes()) {
    text += fmt::format("{} property {}\n\tFrom: \"{}\"\n\tTo: \"{}\"\n",
                        change.has_error_message() ? "FAILED: Change" : "SUCCESS: Changed",
                        Printable(change.name()), Printable(change.old_value()),
                        Printable(change.new_value()));
    if (change.has_error_message()) {
      text += fmt::format("\tError: {}.\n", Printable(change.error_message()));
    }
  }
  return text;
}

Result<std::string> ReconfigurableProperties(const std::string& address) {
  ASSIGN_OR_RETURN(const auto properties, AskDataNode<hadoop::ReconfigurableProperties>(
                                              address, "listReconfigurableProperties"));
  std::string text = fmt::format("Node [{}] Reconfigurable properties:\n", address);
  for (const std::string& name : properties.names()) text += Printable(name) + '\n';
  return text;
}

struct ReconfigOperation {
  std::string_view name;
  Result<std::string> (*run)(const std::string& address);
  // Hadoop's words for it, in a node's failure and in the summary.
  std::string_view activity;
  std::string_view summary;
};

constexpr std::array<ReconfigOperation, 3> kReconfigOperations = {{
    {"start", StartReconfiguration, "reconfiguring", "Starting of reconfiguration task"},
    {"status", ReconfigurationStatus, "reloading configuration",
     "Retrieval of reconfiguration status"},
    {"properties", ReconfigurableProperties, "reconfiguration",
     "Retrieval of reconfigurable properties"},
}};

// Returns how many failed.
std::size_t RunOnDataNodes(const ReconfigOperation& operation,
                           const std::vector<std::string>& addresses) {
  std::vector<Result<std::string>> outcomes(addresses.size(), std::string());
  SideBySide(addresses.size(), [&](std::size_t i) { outcomes[i] = operation.run(addresses[i]); });
  std::size_t failures = 0;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (outcomes[i]) {
      Print(*outcomes[i]);
      continue;
    }
    ++failures;
    Warn(fmt::format("Node [{}] {}: {}.", addresses[i], operation.activity,
                     outcomes[i].error().message()));
  }
  return failures;
}

Result<void> RunReconfig(Shell& shell, const Options& options) {
  const std::string& kind = options.operands()[0];
  const std::string& target = options.operands()[1];
  const auto* operation =
      std::ranges::find(kReconfigOperations, options.operands()[2], &ReconfigOperation::name);
  if (operation == kReconfigOperations.end()) {
    return Fail(Code::kInvalidArgument, "Expected start, status or properties, not {}",
                options.operands()[2]);
  }
  if (kind != "datanode") {
    return Fail(Code::kUnsupported, "Only a datanode can be reconfigured, not a {}", kind);
  }
  std::vector<std::string> addresses = {target};
  const bool in_bulk = target == "livenodes" || target == "decomnodes";
  if (in_bulk) {
    ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
    ASSIGN_OR_RETURN(const auto nodes,
                     admin.ListDataNodes(target == "livenodes" ? DataNodeFilter::kLive
                                                               : DataNodeFilter::kDecommissioning));
    addresses.clear();
    for (const DataNodeReport& node : nodes) addresses.push_back(node.ipc_address);
  }
  const std::size_t failures = RunOnDataNodes(*operation, addresses);
  if (in_bulk) {
    PrintLine("{} successful on {} nodes, failed on {} nodes.", operation->summary,
              addresses.size() - failures, failures);
  }
  if (failures > 0) shell.set_exit_code(1);
  return {};
}

json::object VolumesAsJson(const hadoop::VolumeReport& report) {
  json::array volumes;
  for (const auto& volume : report.volumes()) {
    volumes.push_back({{"directory", volume.path()},
                       {"storage_type", hadoop::StorageType_Name(volume.storage_type())},
                       {"used_bytes", volume.used()},
                       {"remaining_bytes", volume.free()},
                       {"reserved_bytes", volume.reserved()},
                       {"blocks", volume.blocks()}});
  }
  return {{"volumes", std::move(volumes)}};
}

Result<void> RunGetVolumeReport(Shell& /*shell*/, const Options& options) {
  ASSIGN_OR_RETURN(const auto report,
                   AskDataNode<hadoop::VolumeReport>(options.operands()[0], "getVolumeReport"));
  if (options.Has("--json")) {
    PrintJson(VolumesAsJson(report));
    return {};
  }
  const auto print_bytes = [](std::string_view label, std::uint64_t bytes) {
    std::string amount = DescribeBytes(bytes);
    PrintLine("{}: {}", label, amount.erase(amount.find(' '), 1));
  };
  PrintLine("Active Volumes : {}", report.volumes_size());
  for (const auto& volume : report.volumes()) {
    PrintLine("\nDirectory: {}\nStorageType: {}", Printable(volume.path()),
              hadoop::StorageType_Name(volume.storage_type()));
    print_bytes("Capacity Used", volume.used());
    print_bytes("Capacity Left", volume.free());
    print_bytes("Capacity Reserved", volume.reserved());
    print_bytes("Reserved Space for Replicas", volume.reserved_for_replicas());
    PrintLine("Blocks: {}", volume.blocks());
  }
  return {};
}

}  // namespace

const Subcommand kReconfig = {
    .name = "-reconfig",
    .synopsis = "datanode <host:ipc_port|livenodes|decomnodes> <start|status|properties>",
    .help =
        "start       Have the DataNode read its site files again, and apply what can change live.\n"
        "status      Print what became of each change.\n"
        "properties  List the keys that can change live.",
    .examples =
        "hdfs dfsadmin -reconfig datanode dn1.example.com:9867 start\n"
        "hdfs dfsadmin -reconfig datanode livenodes status",
    .syntax = {.min_operands = 3, .max_operands = 3},
    .run = RunReconfig,
};

const Subcommand kGetVolumeReport = {
    .name = "-getVolumeReport",
    .synopsis = "<host:ipc_port> [--json]",
    .help = "Print the disks that a DataNode has in service.",
    .examples = "hdfs dfsadmin -getVolumeReport dn1.example.com:9867",
    .syntax = {.flags = "--json", .min_operands = 1, .max_operands = 1},
    .run = RunGetVolumeReport,
};

}  // namespace weft::cli
