#pragma once

#include <cstdint>
#include <memory>

#include "common/result.h"
#include "daemon/daemon.h"
#include "namenode/audit/trail.h"
#include "weft/config.h"

namespace weft::namenode {

enum class StartMode : std::uint8_t {
  kRegular,
  kUpgrade,  ///< Prepares an upgrade before it takes any call.
};

/// Fails if the name directory is in use, or is unformatted and there is no peer to
/// copy from. Calls that arrive before the journal has been recovered wait for it briefly.
Result<std::unique_ptr<Daemon>> Start(const Config& config, ConfigSource reread,
                                      StartMode mode = StartMode::kRegular, AuditTrail audit = {});

}  // namespace weft::namenode
