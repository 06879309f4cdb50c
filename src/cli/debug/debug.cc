#include <array>
#include <vector>

#include "cli/debug/subcommands.h"

namespace weft::cli {

int RunDebug(const Config& config, Arguments arguments) {
  static constexpr std::array kSubcommands = {&kRecoverLease, &kVerifyEc};
  // Here a subcommand's dash may be left out, and usually is.
  std::vector<std::string> words(arguments.begin(), arguments.end());
  if (!words.empty() && !words.front().starts_with('-'))
    words.front() = fmt::format("-{}", words.front());
  return RunTool({.name = "debug",
                  .subcommands = kSubcommands,
                  .unsupported = "-computeMeta -verifyMeta",
                  .usage_exit_code = 1,
                  .failure_exit_code = 1},
                 config, words);
}

}  // namespace weft::cli
