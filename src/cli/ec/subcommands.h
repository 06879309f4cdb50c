#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

// On the cluster's policies.
extern const Subcommand kListPolicies;
extern const Subcommand kAddPolicies;
extern const Subcommand kRemovePolicy;
extern const Subcommand kEnablePolicy;
extern const Subcommand kDisablePolicy;
extern const Subcommand kListCodecs;
extern const Subcommand kVerifyClusterSetup;

// On a path's policy.
extern const Subcommand kGetPolicy;
extern const Subcommand kSetPolicy;
extern const Subcommand kUnsetPolicy;

}  // namespace weft::cli
