#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Subcommand kReport;
extern const Subcommand kSafeMode;

}  // namespace weft::cli
