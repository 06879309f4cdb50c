#pragma once

#include "cli/launch/invocation.h"

namespace weft::cli {

/// `hdfs minicluster`; returns the exit code.
int RunMiniCluster(const Invocation& invocation);

}  // namespace weft::cli
