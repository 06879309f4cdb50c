#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Tool kDiskBalancerTool;
/// Returns the exit code.
int RunDiskBalancer(const Config& config, Arguments arguments);

extern const Subcommand kDiskPlan;
extern const Subcommand kDiskExecute;
extern const Subcommand kDiskQuery;
extern const Subcommand kDiskCancel;
extern const Subcommand kDiskReport;
extern const Subcommand kDiskRun;

}  // namespace weft::cli
