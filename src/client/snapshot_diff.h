#pragma once

#include <vector>

#include "hadoop/snapshots.pb.h"
#include "weft/result.h"
#include "weft/snapshots.h"

namespace weft::client {

/// `listing` is all the pages, merged. In Hadoop's order: what was modified, by path, with each
/// directory followed by the entries that came, and then by those that went or were renamed.
std::vector<SnapshotChange> ChangesIn(const hadoop::SnapshotDiffListing& listing);

Result<std::vector<SnapshotChange>> ChangesIn(const hadoop::SnapshotDiffReport& report);

}  // namespace weft::client
