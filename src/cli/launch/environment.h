#pragma once

#include <span>

#include "cli/launch/invocation.h"
#include "common/result.h"

namespace weft::cli {

/// Gives this process what Hadoop's scripts would: `$HADOOP_CONF_DIR`, all that `hadoop-env.sh` and
/// then `hdfs-env.sh` set, and the user that `$HDFS_<COMMAND>_USER` names.
/// It may start the program afresh with `argv`, so call it before anything else is done.
Result<void> PrepareEnvironment(const Invocation& invocation, std::span<char*> argv);

}  // namespace weft::cli
