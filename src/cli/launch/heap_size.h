#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/result.h"
#include "daemon/memory.h"

namespace weft::cli {

/// The heap size that Hadoop's scripts would give the daemon named `role`, from the environment as
/// `hadoop-env.sh` in `config_directory` leaves it. That file, if there is one, is run by bash.
Result<std::optional<MemoryBudget>> HeapSizeOf(std::string_view role,
                                               const std::optional<std::string>& config_directory);

}  // namespace weft::cli
