#pragma once

#include "cli/balancer/command.h"
#include "cli/shell/tool.h"

namespace weft::cli {

extern const Subcommand kMoverPage;

/// `hdfs mover`; returns the exit code. It takes over the signals that stop a process.
int RunMover(const Config& config, Arguments arguments, const BalancerStartListener& on_start);

}  // namespace weft::cli
