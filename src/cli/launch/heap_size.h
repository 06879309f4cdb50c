#pragma once

#include <optional>
#include <string_view>

#include "common/result.h"
#include "daemon/memory.h"

namespace weft::cli {

/// The heap size that Hadoop's scripts would give the daemon named `role`, by the environment.
Result<std::optional<MemoryBudget>> HeapSizeOf(std::string_view role);

}  // namespace weft::cli
