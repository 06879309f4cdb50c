// -getDatanodeInfo, -triggerBlockReport, -evictWriters and -shutdownDatanode.

#include <absl/strings/ascii.h>

#include "cli/dfsadmin/data_node_calls.h"
#include "cli/dfsadmin/subcommands.h"
#include "cli/shell/json.h"
#include "common/text.h"
#include "hadoop/client_datanode.pb.h"
#include "hadoop/operator_calls.pb.h"

namespace weft::cli {
namespace {

Result<void> RunGetDatanodeInfo(Shell& /*shell*/, const Options& options) {
  const auto answer =
      AskDataNode<hadoop::GetDatanodeInfoResponse>(options.operands()[0], "getDatanodeInfo");
  // Scripts wait for these words after a shutdown.
  if (!answer) return answer.error().While("Datanode unreachable");
  const hadoop::DatanodeLocalInfo& info = answer->local_info();
  if (options.Has("--json")) {
    PrintJson({{"uptime_seconds", info.uptime()},
               {"software_version", info.software_version()},
               {"config_version", info.config_version()}});
  } else {
    PrintLine("Uptime: {}, Software version: {}, Config version: {}", info.uptime(),
              Printable(info.software_version()), Printable(info.config_version()));
  }
  return {};
}

Result<void> RunTriggerBlockReport(Shell& /*shell*/, const Options& options) {
  const std::string& address = options.operands()[0];
  hadoop::TriggerBlockReportRequest request;
  request.set_incremental(options.Has("-incremental"));
  if (options.Has("-namenode")) request.set_name_node(options.Value("-namenode"));
  RETURN_IF_ERROR(AskDataNode<hadoop::Empty>(address, "triggerBlockReport", request));
  PrintLine("Triggering {} block report on {}{}.",
            request.incremental() ? "an incremental" : "a full", address,
            request.has_name_node() ? " to namenode " + request.name_node() : "");
  return {};
}

Result<void> RunEvictWriters(Shell& /*shell*/, const Options& options) {
  const std::string& address = options.operands()[0];
  RETURN_IF_ERROR(AskDataNode<hadoop::Empty>(address, "evictWriters"));
  PrintLine("Requested writer eviction to datanode {}", address);
  return {};
}

Result<void> RunShutdownDatanode(Shell& /*shell*/, const Options& options) {
  const Arguments operands = options.operands();
  hadoop::ShutdownDatanodeRequest request;
  request.set_for_upgrade(operands.size() > 1);
  if (request.for_upgrade() && absl::AsciiStrToLower(operands[1]) != "upgrade") {
    return Fail(Code::kInvalidArgument, "Expected upgrade or nothing, not {}", operands[1]);
  }
  RETURN_IF_ERROR(AskDataNode<hadoop::Empty>(operands[0], "shutdownDatanode", request));
  PrintLine("Submitted a shutdown request to datanode {}", operands[0]);
  return {};
}

}  // namespace

const Subcommand kGetDatanodeInfo = {
    .name = "-getDatanodeInfo",
    .synopsis = "<host:ipc_port> [--json]",
    .help = "Print a DataNode's version and for how many seconds it has run. Fails if it is down.",
    .examples = "hdfs dfsadmin -getDatanodeInfo dn1.example.com:9867",
    .syntax = {.flags = "--json", .min_operands = 1, .max_operands = 1},
    .run = RunGetDatanodeInfo,
};

const Subcommand kTriggerBlockReport = {
    .name = "-triggerBlockReport",
    .synopsis = "[-incremental] <host:ipc_port> [-namenode <host:port>]",
    .help =
        "Have a DataNode tell the NameNodes of all its replicas again.\n"
        "-incremental  Only of its latest changes, which Weft's DataNodes have always just done.\n"
        "-namenode     Tell only this one.",
    .examples = "hdfs dfsadmin -triggerBlockReport dn1.example.com:9867",
    .syntax = {.flags = "-incremental",
               .valued = "-namenode",
               .min_operands = 1,
               .max_operands = 1},
    .run = RunTriggerBlockReport,
    .failure_exit_code = 1,
};

const Subcommand kEvictWriters = {
    .name = "-evictWriters",
    .synopsis = "<host:ipc_port>",
    .help =
        "Have a DataNode break off the writes that it serves, so that its decommission can end.\n"
        "Writers go on with their other DataNodes; one that has no other fails.",
    .examples = "hdfs dfsadmin -evictWriters dn1.example.com:9867",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunEvictWriters,
};

const Subcommand kShutdownDatanode = {
    .name = "-shutdownDatanode",
    .synopsis = "<host:ipc_port> [upgrade]",
    .help =
        "Have a DataNode stop, after giving its writers time to finish. This does not wait:\n"
        "-getDatanodeInfo fails once it is gone.\n"
        "upgrade  Stop at once, and have the writers wait up to 30 s for the DataNode's return.",
    .examples = "hdfs dfsadmin -shutdownDatanode dn1.example.com:9867",
    .syntax = {.min_operands = 1, .max_operands = 2},
    .run = RunShutdownDatanode,
};

}  // namespace weft::cli
