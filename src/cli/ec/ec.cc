#include <array>

#include "cli/command.h"
#include "cli/ec/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::array kEcSubcommands = {
    &kListPolicies, &kAddPolicies, &kGetPolicy,    &kRemovePolicy,  &kSetPolicy,
    &kUnsetPolicy,  &kListCodecs,  &kEnablePolicy, &kDisablePolicy, &kVerifyClusterSetup};

}  // namespace

const Tool kEcTool = {
    .name = "ec", .subcommands = kEcSubcommands, .usage_exit_code = 1, .failure_exit_code = 2};

int RunEc(const Config& config, Arguments arguments) { return RunTool(kEcTool, config, arguments); }

}  // namespace weft::cli
