#pragma once

#include "common/clock.h"

namespace weft::cli {

/// From now on the first SIGINT, SIGTERM or SIGHUP is only noted, unless it is being ignored.
void CatchInterruptions();
bool WasInterrupted();
/// Returns early once interrupted.
void PauseUnlessInterrupted(Duration pause);

}  // namespace weft::cli
