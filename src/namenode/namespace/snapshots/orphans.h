#pragma once

#include <optional>

#include "namenode/blocks/recovery/ruling.h"
#include "namenode/namespace/edit.h"

// An orphan is the unfinished last block of a deleted file that a snapshot contains. It is
// recovered as a file's block would be, under a lease on an id that no inode has.
namespace weft::namenode {

void RecoverOrphan(Edit& edit, BlockId id);

/// Nothing unless `lease` is an orphan's, and its block is still wanted.
Result<std::optional<BlockRow>> FindOrphan(const Rows& rows, InodeId lease);

/// As PrepareRecovery and CommitRecovery. They do nothing unless `lease` is an orphan's.
Result<std::optional<RecoveryOrder>> PrepareOrphanRecovery(Edit& edit, InodeId lease,
                                                           GenerationStamp unused_stamp);
Result<void> CommitOrphanRecovery(Edit& edit, InodeId lease, GenerationStamp stamp, BlockRow block);

}  // namespace weft::namenode
