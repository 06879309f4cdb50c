#pragma once

#include <span>
#include <string_view>

#include "cli/launch/invocation.h"
#include "common/result.h"

namespace weft::cli {

/// In the environment of an `hdfs` that has inherited what the env files set.
inline constexpr std::string_view kEnvFilesDone = "WEFT_ENV_FILES_DONE=1";

/// Gives this process what Hadoop's scripts would: `$HADOOP_CONF_DIR`, all that `hadoop-env.sh` and
/// then `hdfs-env.sh` set, and the user that `$HDFS_<COMMAND>_USER` names.
/// It may start the program afresh with `argv`, so call it before anything else is done.
Result<void> PrepareEnvironment(const Invocation& invocation, std::span<char*> argv);

}  // namespace weft::cli
