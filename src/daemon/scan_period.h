#pragma once

#include <chrono>
#include <optional>

#include "common/result.h"
#include "weft/config.h"

namespace weft {

/// The time in which all stored data is checked once. As in Hadoop, zero stands for the default of
/// three weeks, and a negative number for none: nothing is scanned.
Result<std::optional<std::chrono::milliseconds>> ScanPeriod(const Config& config);

}  // namespace weft
