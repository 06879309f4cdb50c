#pragma once

#include <functional>

#include "cli/command.h"
#include "common/result.h"

namespace weft::cli {

/// Hears, perhaps more than once, that the balancer is under way or why it has ended.
using BalancerStartListener = std::function<void(const Result<void>&)>;

/// `hdfs balancer`; returns the exit code. It takes over the signals that stop a process.
int RunBalancer(const Config& config, Arguments arguments, const BalancerStartListener& on_start);

}  // namespace weft::cli
