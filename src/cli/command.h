#pragma once

#include <span>
#include <string>
#include <string_view>

#include "weft/config.h"

namespace weft::cli {

/// The words after a command's name, less Hadoop's generic options (-D, -fs, -conf), which are
/// already in the Config.
using Arguments = std::span<const std::string>;

// Each returns the process's exit code.
int RunDfs(const Config& config, Arguments arguments);
int RunEc(const Config& config, Arguments arguments);
int RunDfsAdmin(const Config& config, Arguments arguments);
int RunHaAdmin(const Config& config, Arguments arguments);
int RunFsck(const Config& config, Arguments arguments);
int RunDebug(const Config& config, Arguments arguments);

}  // namespace weft::cli
