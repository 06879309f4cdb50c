#pragma once

#include "cli/launch/invocation.h"

namespace weft::cli {

/// `hdfs completion`; returns the exit code.
int RunCompletion(const Invocation& invocation);

}  // namespace weft::cli
