#include <array>
#include <vector>

#include "cli/debug/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::array kDebugSubcommands = {&kRecoverLease, &kVerifyEc};

}  // namespace

const Tool kDebugTool = {.name = "debug",
                         .subcommands = kDebugSubcommands,
                         .unsupported = "-computeMeta -verifyMeta",
                         .usage_exit_code = 1,
                         .failure_exit_code = 1};

int RunDebug(const Config& config, Arguments arguments) {
  // Here a subcommand's dash may be left out, and usually is.
  std::vector<std::string> words(arguments.begin(), arguments.end());
  if (!words.empty() && !words.front().starts_with('-'))
    words.front() = fmt::format("-{}", words.front());
  return RunTool(kDebugTool, config, words);
}

}  // namespace weft::cli
