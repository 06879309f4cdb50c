#include <array>

#include "cli/command.h"
#include "cli/dfsadmin/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::array kDfsAdminSubcommands = {&kReport,
                                             &kSafeMode,
                                             &kSaveNamespace,
                                             &kFetchImage,
                                             &kRollEdits,
                                             &kRollingUpgrade,
                                             &kUpgrade,
                                             &kFinalizeUpgrade,
                                             &kSetQuota,
                                             &kClrQuota,
                                             &kSetSpaceQuota,
                                             &kClrSpaceQuota,
                                             &kAllowSnapshot,
                                             &kDisallowSnapshot,
                                             &kProvisionSnapshotTrash,
                                             &kListOpenFiles,
                                             &kRefreshNodes,
                                             &kRefreshUserToGroupsMappings,
                                             &kRefreshSuperUserGroupsConfiguration,
                                             &kPrintTopology,
                                             &kReconfig,
                                             &kSetBalancerBandwidth,
                                             &kGetBalancerBandwidth,
                                             &kGetVolumeReport,
                                             &kGetDatanodeInfo,
                                             &kTriggerBlockReport,
                                             &kEvictWriters,
                                             &kShutdownDatanode};

constexpr auto kDfsAdminAbsences = std::to_array<Absence>({
    {"-refreshServiceAcl", "Weft does not support service-level authorization yet"},
    {"-refreshNamenodes",
     "Weft does not support this command; restart a DataNode to give it other NameNodes"},
    {"-deleteBlockPool", "Weft does not support this command; a cluster has one block pool"},
    {"-metasave",
     "not needed with Weft, and no file is written: `hdfs dfsadmin -report` counts the blocks "
     "that await repair or deletion, and `hdfs fsck / -files -blocks` names the damaged ones",
     false},
    {"-refresh", "not needed with Weft, which has no plug-ins to refresh"},
    {"-refreshCallQueue", "not needed with Weft, whose call queue has no settings", false},
    {"-restoreFailedStorage",
     "not needed with Weft: a NameNode has one name directory, and no spare to bring back", false},
});

}  // namespace

const Tool kDfsAdminTool = {.name = "dfsadmin",
                            .subcommands = kDfsAdminSubcommands,
                            .absences = kDfsAdminAbsences,
                            .usage_exit_code = kExitMinusOne,
                            .failure_exit_code = kExitMinusOne,
                            .options_anywhere = true};

int RunDfsAdmin(const Config& config, Arguments arguments) {
  return RunTool(kDfsAdminTool, config, arguments);
}

}  // namespace weft::cli
