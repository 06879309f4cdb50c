#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

/// How Java prints a Date.
inline constexpr const char* kJavaDatePattern = "%a %b %d %H:%M:%S %Z %Y";

extern const Subcommand kAllowSnapshot;
extern const Subcommand kClrQuota;
extern const Subcommand kClrSpaceQuota;
extern const Subcommand kDisallowSnapshot;
extern const Subcommand kEvictWriters;
extern const Subcommand kFetchImage;
extern const Subcommand kFinalizeUpgrade;
extern const Subcommand kGetBalancerBandwidth;
extern const Subcommand kGetDatanodeInfo;
extern const Subcommand kGetVolumeReport;
extern const Subcommand kListOpenFiles;
extern const Subcommand kPrintTopology;
extern const Subcommand kProvisionSnapshotTrash;
extern const Subcommand kReconfig;
extern const Subcommand kRefreshNodes;
extern const Subcommand kRefreshSuperUserGroupsConfiguration;
extern const Subcommand kRefreshUserToGroupsMappings;
extern const Subcommand kReport;
extern const Subcommand kRollEdits;
extern const Subcommand kRollingUpgrade;
extern const Subcommand kSafeMode;
extern const Subcommand kSaveNamespace;
extern const Subcommand kSetBalancerBandwidth;
extern const Subcommand kSetQuota;
extern const Subcommand kSetSpaceQuota;
extern const Subcommand kShutdownDatanode;
extern const Subcommand kTriggerBlockReport;
extern const Subcommand kUpgrade;

}  // namespace weft::cli
