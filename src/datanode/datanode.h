#pragma once

#include <memory>

#include "common/clock.h"
#include "common/disk.h"
#include "common/result.h"
#include "daemon/daemon.h"
#include "weft/config.h"

namespace weft::datanode {

/// Opens the disks, listens for clients, and joins the NameNodes in the background. If too many
/// disks fail, it ends the process.
Result<std::unique_ptr<Daemon>> Start(const Config& config, ConfigSource reread);

/// The same, on a disk and a clock that outlive the daemon, and without ever ending the process.
Result<std::unique_ptr<Daemon>> StartOn(const Config& config, Disk& disk, const Clock& clock,
                                        ConfigSource reread = {});

}  // namespace weft::datanode
