#pragma once

#include "cli/launch/invocation.h"

namespace weft::cli {

/// `hdfs --workers ...`: runs the rest of the command on each host, over pdsh if that is installed
/// and else ssh. Returns the highest of the exit codes.
int RunOnWorkers(const Invocation& invocation);

}  // namespace weft::cli
