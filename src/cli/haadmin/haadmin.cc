#include <algorithm>
#include <array>
#include <iterator>

#include "cli/command.h"
#include "cli/haadmin/subcommands.h"
#include "cli/haadmin/targets.h"

namespace weft::cli {

int RunHaAdmin(const Config& config, Arguments arguments) {
  static constexpr std::array kSubcommands = {
      &kGetServiceState,    &kGetAllServiceState,  &kCheckHealth,          &kFailover,
      &kTransitionToActive, &kTransitionToStandby, &kTransitionToObserver, &kGetDigest,
      &kGetJournalNodes,    &kAddJournalNode,      &kRemoveJournalNode};
  Config chosen = config;
  if (!arguments.empty() && arguments.front() == "-ns") {
    const Result<void> named = arguments.size() > 1
                                   ? chosen.Set(kChosenNameserviceKey, arguments[1])
                                   : Fail(Code::kInvalidArgument, "Missing nameservice ID");
    if (!named) {
      Warn(named.error().message());
      return kExitMinusOne;
    }
    arguments = arguments.subspan(2);
  }
  // Hadoop takes this tool's flags after the operands too.
  const auto dashed = [](const std::string& word) { return word.starts_with('-'); };
  std::vector<std::string> words;
  std::ranges::copy_if(arguments, std::back_inserter(words), dashed);
  std::ranges::remove_copy_if(arguments, std::back_inserter(words), dashed);
  return RunTool({.name = "haadmin [-ns <nameserviceId>]",
                  .subcommands = kSubcommands,
                  .usage_exit_code = kExitMinusOne,
                  .failure_exit_code = kExitMinusOne},
                 chosen, words);
}

}  // namespace weft::cli
