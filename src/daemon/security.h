#pragma once

#include "common/result.h"
#include "weft/config.h"

namespace weft {

/// A site that asks for protection must not be served without it.
Result<void> RefuseUnbuiltSecurity(const Config& config);

}  // namespace weft
