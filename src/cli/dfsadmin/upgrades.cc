// -rollingUpgrade, -upgrade and -finalizeUpgrade.

#include <absl/strings/ascii.h>

#include "cli/dfsadmin/each_name_node.h"
#include "cli/dfsadmin/name_node_calls.h"
#include "cli/dfsadmin/subcommands.h"
#include "cli/shell/format.h"
#include "cli/shell/json.h"
#include "common/text.h"
#include "hadoop/upgrade.pb.h"

namespace weft::cli {
namespace {

using hadoop::RollingUpgradeRequest;
using hadoop::RollingUpgradeResponse;

Result<RollingUpgradeResponse> CallRollingUpgrade(Shell& shell,
                                                  RollingUpgradeRequest::Action action) {
  ASSIGN_OR_RETURN(const auto name_node, DefaultNameNode(shell));
  RollingUpgradeRequest request;
  request.set_action(action);
  return name_node->Call<RollingUpgradeResponse>("rollingUpgrade", request,
                                                 client::CallKind::kRepeatable);
}

std::string UpgradeTime(std::uint64_t unix_ms) {
  const FileTime time{std::chrono::milliseconds(unix_ms)};
  return fmt::format("{} (={})", FormatTime(time, kJavaDatePattern), unix_ms);
}

// Scripts wait for Hadoop's first lines.
void PrintUpgrade(const RollingUpgradeResponse& response) {
  if (!response.has_info()) {
    PrintLine(
        "There is no rolling upgrade in progress or rolling upgrade has already been finalized.");
    return;
  }
  const hadoop::RollingUpgradeInfo& info = response.info();
  const bool finalized = info.finalize_time() != 0;
  if (finalized) {
    PrintLine("Rolling upgrade is finalized.");
  } else if (info.can_roll_back()) {
    PrintLine("Proceed with rolling upgrade:");
  } else {
    PrintLine("Preparing for upgrade. The active NameNode has no copy to roll back to.");
  }
  PrintLine("  Block Pool ID: {}\n     Start Time: {}\n  Finalize Time: {}",
            Printable(info.status().pool_id()), UpgradeTime(info.start_time()),
            finalized ? UpgradeTime(info.finalize_time()) : "<NOT FINALIZED>");
}

json::object UpgradeAsJson(const RollingUpgradeResponse& response) {
  const hadoop::RollingUpgradeInfo& info = response.info();
  json::object status{{"in_progress", response.has_info() && info.finalize_time() == 0},
                      {"can_roll_back", info.can_roll_back()}};
  if (response.has_info()) status["started_ms"] = info.start_time();
  return status;
}

Result<void> RunRollingUpgrade(Shell& shell, const Options& options) {
  const std::string given = options.operands().empty() ? "" : options.operands().front();
  const std::string word = given.empty() ? "QUERY" : absl::AsciiStrToUpper(given);
  RollingUpgradeRequest::Action action{};
  if (!RollingUpgradeRequest::Action_Parse(word, &action)) {
    return Fail(Code::kInvalidArgument, "Expected query, prepare or finalize, not {}", given);
  }
  if (!options.Has("--json")) PrintLine("{} rolling upgrade ...", word);
  ASSIGN_OR_RETURN(const auto response, CallRollingUpgrade(shell, action));
  options.Has("--json") ? PrintJson(UpgradeAsJson(response)) : PrintUpgrade(response);
  return {};
}

// The active answers for all, since the others follow its edits.
Result<void> PrintForEachNameNode(Shell& shell, std::string_view outcome) {
  return ForEachNameNode(shell, [&](const Admin& /*admin*/, const std::string& name) {
    PrintLine("{}{}", outcome, name.empty() ? "" : " for " + name);
    return Result<void>();
  });
}

Result<void> RunFinalizeUpgrade(Shell& shell, const Options& /*options*/) {
  RETURN_IF_ERROR(CallRollingUpgrade(shell, RollingUpgradeRequest::FINALIZE));
  return PrintForEachNameNode(shell, "Finalize upgrade successful");
}

Result<void> RunUpgrade(Shell& shell, const Options& options) {
  const std::string word = absl::AsciiStrToLower(options.operands().front());
  if (word == "finalize") return RunFinalizeUpgrade(shell, options);
  if (word != "query") {
    return Fail(Code::kInvalidArgument, "Expected query or finalize, not {}",
                options.operands().front());
  }
  ASSIGN_OR_RETURN(const auto response, CallRollingUpgrade(shell, RollingUpgradeRequest::QUERY));
  return PrintForEachNameNode(shell,
                              response.has_info() ? "Upgrade not finalized" : "Upgrade finalized");
}

}  // namespace

const Subcommand kRollingUpgrade = {
    .name = "-rollingUpgrade",
    .synopsis = "[query | prepare | finalize] [--json]",
    .help =
        "query     Print whether an upgrade is under way. This is the default.\n"
        "prepare   Keep the namespace as it is now, and its blocks, so that it can be rolled "
        "back.\n"
        "finalize  Give that up, which frees the space of files that were deleted meanwhile.",
    .examples =
        "hdfs dfsadmin -rollingUpgrade prepare\n"
        "hdfs dfsadmin -rollingUpgrade finalize",
    .syntax = {.flags = "--json", .max_operands = 1},
    .run = RunRollingUpgrade,
};

const Subcommand kUpgrade = {
    .name = "-upgrade",
    .synopsis = "query | finalize",
    .help = "As -rollingUpgrade, in fewer words. Weft has one kind of upgrade.",
    .examples = "hdfs dfsadmin -upgrade query",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunUpgrade,
};

const Subcommand kFinalizeUpgrade = {
    .name = "-finalizeUpgrade",
    .help = "As -upgrade finalize.",
    .examples = "hdfs dfsadmin -finalizeUpgrade",
    .syntax = {.max_operands = 0},
    .run = RunFinalizeUpgrade,
};

}  // namespace weft::cli
