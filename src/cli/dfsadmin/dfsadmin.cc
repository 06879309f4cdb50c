#include <array>

#include "cli/command.h"
#include "cli/dfsadmin/subcommands.h"

namespace weft::cli {

int RunDfsAdmin(const Config& config, Arguments arguments) {
  static constexpr std::array kSubcommands = {&kReport,        &kSafeMode,  &kSaveNamespace,
                                              &kFetchImage,    &kRollEdits, &kRefreshNodes,
                                              &kPrintTopology, &kReconfig,  &kGetVolumeReport};
  return RunTool(
      {.name = "dfsadmin",
       .subcommands = kSubcommands,
       .unsupported =
           "-allowSnapshot -clrQuota -clrSpaceQuota -deleteBlockPool -disallowSnapshot "
           "-evictWriters -finalizeUpgrade -getBalancerBandwidth -getDatanodeInfo "
           "-listOpenFiles -metasave -provisionSnapshotTrash "
           "-refresh -refreshCallQueue -refreshNamenodes "
           "-refreshServiceAcl -refreshSuperUserGroupsConfiguration -refreshUserToGroupsMappings "
           "-restoreFailedStorage -rollingUpgrade -setBalancerBandwidth "
           "-setQuota -setSpaceQuota -shutdownDatanode -triggerBlockReport -upgrade",
       .usage_exit_code = kExitMinusOne,
       .failure_exit_code = kExitMinusOne},
      config, arguments);
}

}  // namespace weft::cli
