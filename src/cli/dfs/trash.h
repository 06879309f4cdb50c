#pragma once

#include "cli/dfs/operands.h"
#include "weft/config.h"

namespace weft::cli {

/// Moves the item to its own path below `.Trash/Current` in the user's home directory, replacing
/// nothing there. False, with nothing done, if the trash is off or the item is already in it.
Result<bool> MoveToTrash(const Config& config, const Item& item);

}  // namespace weft::cli
