#pragma once

#include <optional>
#include <string>

#include "datanode/store/replica_store.h"

namespace weft::datanode {

/// What a disk's index says of a replica, whose files may be gone.
inline Result<ReplicaInfo> FindIndexed(ReplicaStore& store, const std::string& disk_id,
                                       const std::string& pool, BlockId id) {
  std::optional<BlockId> before;
  if (id != BlockId(INT64_MIN)) before = BlockId(id.value() - 1);
  ASSIGN_OR_RETURN(const std::vector<ReplicaInfo> next, store.List(disk_id, pool, before, 1));
  if (!next.empty() && next.front().id == id) return next.front();
  return Fail(Code::kReplicaNotFound, "blk_{} is not on disk {}", id, disk_id);
}

}  // namespace weft::datanode
