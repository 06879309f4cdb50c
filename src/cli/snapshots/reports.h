#pragma once

#include "cli/shell/tool.h"

// The commands that tell of snapshots. Each is for RunPlainCommand.
namespace weft::cli {

extern const Subcommand kLsSnapshotPage;
extern const Subcommand kLsSnapshottableDirPage;
extern const Subcommand kSnapshotDiffPage;

}  // namespace weft::cli
