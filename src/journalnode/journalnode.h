#pragma once

#include <memory>

#include "common/disk.h"
#include "common/result.h"
#include "daemon/daemon.h"
#include "weft/config.h"

// The JournalNode keeps one copy of each journal, in `dfs.journalnode.edits.dir`/<journal id>, and
// listens on `dfs.journalnode.rpc-address` or, at that port, `dfs.journalnode.rpc-bind-host`.
namespace weft::journalnode {

Result<std::unique_ptr<Daemon>> Start(const Config& config);

/// `disk` must outlive the daemon.
Result<std::unique_ptr<Daemon>> StartOnDisk(const Config& config, Disk& disk);

}  // namespace weft::journalnode
