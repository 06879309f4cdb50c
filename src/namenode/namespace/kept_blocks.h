#pragma once

#include "namenode/namespace/edit.h"

// The rows of the blocks that only a rollback needs. Repair and decommissioning go by them.
namespace weft::namenode {

/// Call before a file's block is reopened or removed. If an upgrade keeps the block, this saves its
/// row as it is at the first such call.
Result<void> KeepForRollback(Edit& edit, BlockId id);

Result<std::optional<proto::StoredBlock>> FindKeptBlock(const Rows& rows, BlockId id);

}  // namespace weft::namenode
