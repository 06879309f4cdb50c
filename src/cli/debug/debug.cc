#include <array>
#include <vector>

#include "cli/debug/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::array kDebugSubcommands = {&kRecoverLease, &kVerifyEc};
constexpr auto kDebugAbsences =
    std::to_array<Absence>({{"-computeMeta -verifyMeta", "Weft does not support this command"}});

}  // namespace

const Tool kDebugTool = {.name = "debug",
                         .subcommands = kDebugSubcommands,
                         .absences = kDebugAbsences,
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
