#pragma once

#include "namenode/blocks/parts.h"

// What fsck and lease recovery ask of blocks; see BlockManager for each.
namespace weft::namenode {

Result<BlockInspection> InspectBlock(const BlockParts& parts, const BlockRow& row);

/// `opened` is when this NameNode started.
Result<void> RequireAllReports(const BlockParts& parts, Instant opened);

}  // namespace weft::namenode
