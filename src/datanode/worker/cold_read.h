#pragma once

#include "datanode/store/replica.h"

namespace weft::datanode {

/// ReplicaReader::Read, but it leaves the page cache as it was: what was there stays, and what had
/// to come from the device is dropped again, so a scan does not push out what clients read.
Result<void> ReadWithoutCaching(const ReplicaReader& replica, std::uint64_t offset,
                                MutableBytes into);

}  // namespace weft::datanode
