#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Subcommand kFetchImage;
extern const Subcommand kReport;
extern const Subcommand kRollEdits;
extern const Subcommand kSafeMode;
extern const Subcommand kSaveNamespace;

}  // namespace weft::cli
