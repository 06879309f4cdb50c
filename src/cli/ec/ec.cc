#include <array>

#include "cli/command.h"
#include "cli/ec/subcommands.h"

namespace weft::cli {

int RunEc(const Config& config, Arguments arguments) {
  static constexpr std::array kSubcommands = {
      &kListPolicies, &kAddPolicies, &kGetPolicy,    &kRemovePolicy,  &kSetPolicy,
      &kUnsetPolicy,  &kListCodecs,  &kEnablePolicy, &kDisablePolicy, &kVerifyClusterSetup};
  return RunTool(
      {.name = "ec", .subcommands = kSubcommands, .usage_exit_code = 1, .failure_exit_code = 2},
      config, arguments);
}

}  // namespace weft::cli
