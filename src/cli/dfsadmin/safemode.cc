#include <absl/strings/ascii.h>

#include <chrono>
#include <thread>

#include "cli/dfsadmin/each_name_node.h"
#include "cli/dfsadmin/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::chrono::milliseconds kSafeModePollPeriod(50);

Result<SafeModeAction> ParseSafeModeAction(const std::string& word) {
  if (word == "enter") return SafeModeAction::kEnter;
  if (word == "leave") return SafeModeAction::kLeave;
  if (word == "get" || word == "wait") return SafeModeAction::kGet;
  if (word == "forceexit") return SafeModeAction::kForceExit;
  return Fail(Code::kInvalidArgument, "Expected {}, not {}", kSafeMode.synopsis, word);
}

// A NameNode that has yet to copy a namespace refuses the question.
bool WorthAskingAgain(const Result<bool>& on) {
  if (on) return *on;
  return on.error().code() == Code::kStandby || on.error().code() == Code::kRetryOnActive;
}

Result<void> RunSafeMode(Shell& shell, const Options& options) {
  const std::string word = absl::AsciiStrToLower(options.operands().front());
  ASSIGN_OR_RETURN(const SafeModeAction action, ParseSafeModeAction(word));
  return ForEachNameNode(shell, [&](const Admin& admin, const std::string& name) -> Result<void> {
    Result<bool> on = admin.SafeMode(action);
    while (word == "wait" && WorthAskingAgain(on)) {
      std::this_thread::sleep_for(kSafeModePollPeriod);
      on = admin.SafeMode(action);
    }
    RETURN_IF_ERROR(on);
    PrintLine("Safe mode is {}{}", *on ? "ON" : "OFF", name.empty() ? "" : " in " + name);
    return {};
  });
}

}  // namespace

const Subcommand kSafeMode = {
    .name = "-safemode",
    .synopsis = "enter | leave | get | wait | forceExit",
    .help =
        "In safe mode a NameNode takes no changes. This addresses each of them.\n"
        "wait       Return once it has left safe mode.\n"
        "forceExit  Leave even if DataNodes hold blocks newer than the namespace. Those are lost.",
    .examples =
        "hdfs dfsadmin -safemode get\n"
        "hdfs dfsadmin -safemode wait",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunSafeMode,
};

}  // namespace weft::cli
