#pragma once

#include <string_view>

#include "cli/launch/invocation.h"

namespace weft::cli {

/// If `program` is named `hadoop`, turns `hadoop fs` into `hdfs dfs` and refuses Hadoop's commands
/// that are not about files. Otherwise changes nothing.
Result<Invocation> AsCalledBy(std::string_view program, Result<Invocation> invocation);

}  // namespace weft::cli
