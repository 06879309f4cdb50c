#pragma once

#include <optional>

#include "cli/launch/invocation.h"

namespace weft::cli {

/// If the command is a daemon of Hadoop's that Weft does without, says why, and returns the exit
/// code. That is 0, so that scripts which start it go on.
std::optional<int> ExplainIfNotNeeded(const Invocation& invocation);

}  // namespace weft::cli
