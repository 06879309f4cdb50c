#include <array>

#include "cli/command.h"
#include "cli/haadmin/subcommands.h"
#include "cli/haadmin/targets.h"

namespace weft::cli {
namespace {

constexpr std::array kHaAdminSubcommands = {
    &kGetServiceState,    &kGetAllServiceState,  &kCheckHealth,          &kFailover,
    &kTransitionToActive, &kTransitionToStandby, &kTransitionToObserver, &kGetDigest,
    &kGetJournalNodes,    &kAddJournalNode,      &kRemoveJournalNode};

}  // namespace

const Tool kHaAdminTool = {.name = "haadmin",
                           .options = "[-ns <nameserviceId>]",
                           .subcommands = kHaAdminSubcommands,
                           .usage_exit_code = kExitMinusOne,
                           .failure_exit_code = kExitMinusOne,
                           .options_anywhere = true};

int RunHaAdmin(const Config& config, Arguments arguments) {
  Config chosen = config;
  if (!arguments.empty() && arguments.front() == "-ns") {
    // An unset shell variable must not come to mean the default nameservice.
    const Result<void> named = arguments.size() > 1 && !arguments[1].empty()
                                   ? chosen.Set(kChosenNameserviceKey, arguments[1])
                                   : Fail(Code::kInvalidArgument, "Missing nameservice ID");
    if (!named) {
      Warn(named.error().message());
      return kExitMinusOne;
    }
    arguments = arguments.subspan(2);
  }
  return RunTool(kHaAdminTool, chosen, arguments);
}

}  // namespace weft::cli
