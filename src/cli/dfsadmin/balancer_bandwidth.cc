// -setBalancerBandwidth and -getBalancerBandwidth.

#include "cli/dfsadmin/data_node_calls.h"
#include "cli/dfsadmin/name_node_calls.h"
#include "cli/dfsadmin/subcommands.h"
#include "common/text.h"

namespace weft::cli {
namespace {

Result<void> RunSetBalancerBandwidth(Shell& shell, const Options& options) {
  const std::string& text = options.operands()[0];
  const std::optional<std::uint64_t> bandwidth = ParseByteCount(text);
  if (!bandwidth || *bandwidth > INT64_MAX) {
    return Fail(Code::kInvalidArgument,
                "\"{}\" is not a number of bytes, such as 104857600 or 100m", text);
  }
  hadoop::BalancerBandwidth request;
  request.set_bytes_per_second(static_cast<std::int64_t>(*bandwidth));
  ASSIGN_OR_RETURN(const auto name_node, DefaultNameNode(shell));
  RETURN_IF_ERROR(name_node->Run("setBalancerBandwidth", request, client::CallKind::kRepeatable));
  PrintLine("Balancer bandwidth is set to {}", *bandwidth);
  return {};
}

Result<void> RunGetBalancerBandwidth(Shell& /*shell*/, const Options& options) {
  const auto answer =
      AskDataNode<hadoop::BalancerBandwidth>(options.operands()[0], "getBalancerBandwidth");
  if (!answer) return answer.error().While("Datanode unreachable");
  PrintLine("Balancer bandwidth is {} bytes per second.", answer->bytes_per_second());
  return {};
}

}  // namespace

const Subcommand kSetBalancerBandwidth = {
    .name = "-setBalancerBandwidth",
    .synopsis = "<bytes per second>",
    .help =
        "Change how fast the balancer may move data to or from each DataNode, also in mid-run.\n"
        "A DataNode that restarts goes back to dfs.datanode.balance.bandwidthPerSec.",
    .examples = "hdfs dfsadmin -setBalancerBandwidth 500m",
    .syntax = {.dashed_operands = true, .min_operands = 1, .max_operands = 1},
    .run = RunSetBalancerBandwidth,
};

const Subcommand kGetBalancerBandwidth = {
    .name = "-getBalancerBandwidth",
    .synopsis = "<datanode_host:ipc_port>",
    .help = "Print a DataNode's limit on the balancer, in bytes a second; 0 if it has none.",
    .examples = "hdfs dfsadmin -getBalancerBandwidth worker7:9867",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunGetBalancerBandwidth,
};

}  // namespace weft::cli
