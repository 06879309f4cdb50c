#pragma once

#include "namenode/namespace/edit.h"

namespace weft::namenode {

/// Dates the rows that the edit writes, and keeps whatever it replaces or removes that a snapshot
/// contains: rows, blocks and their replication. Only Settle calls this.
Result<void> KeepHistory(Edit& edit);

}  // namespace weft::namenode
