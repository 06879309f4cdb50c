#pragma once

#include <chrono>

#include "datanode/store/disk_parts.h"

// When an index opens without the torn end of its log, what looks like garbage may be replicas
// whose rows were in that end. Such files get a second name, under `set-aside/`, and so outlive
// their removal.
namespace weft::datanode {

inline constexpr std::chrono::days kSetAsideFor{7};

/// Call it before anything on the disk is removed.
Result<void> SetAsideIfTorn(DiskParts& parts);

/// Removes what was set aside kSetAsideFor ago. True if nothing is left.
Result<bool> ExpireSetAside(MonitoredDisk& disk);

}  // namespace weft::datanode
