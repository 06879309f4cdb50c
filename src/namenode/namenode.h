#pragma once

#include <memory>

#include "common/result.h"
#include "daemon/daemon.h"
#include "weft/config.h"

namespace weft::namenode {

/// Fails if the name directory is in use, or is unformatted and there is no peer to
/// copy from. Calls that arrive before the journal has been recovered wait for it briefly.
Result<std::unique_ptr<Daemon>> Start(const Config& config, ConfigSource reread);

}  // namespace weft::namenode
