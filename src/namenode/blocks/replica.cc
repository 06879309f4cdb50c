#include "namenode/blocks/replica.h"

#include "ec/geometry.h"

namespace weft::namenode {

ReplicaVerdict JudgeReplica(const BlockRow& row, const Replica& replica) {
  const int index = ReplicaIndexOf(replica.id);
  const std::optional<EcPolicy>& policy = row.layout.policy;
  if (policy && index >= policy->width()) return ReplicaVerdict::kMismatched;
  if (replica.stamp < row.stamp) return ReplicaVerdict::kStale;
  if (replica.stamp > row.stamp || !replica.finalized) return ReplicaVerdict::kUnfinished;
  if (replica.length != BytesAtIndex(row, index)) return ReplicaVerdict::kMismatched;
  if (policy && replica.length == 0) return ReplicaVerdict::kEmpty;
  // The CRCs of a reopened block describe what it held before.
  const auto recorded = row.crcs.find(index);
  if (row.state == BlockState::kComplete && recorded != row.crcs.end() && replica.crc &&
      replica.crc != recorded->second) {
    return ReplicaVerdict::kMismatched;
  }
  return replica.accused ? ReplicaVerdict::kAccused : ReplicaVerdict::kGood;
}

BlockId RowIdOf(BlockId replica) { return ec::IsStriped(replica) ? ec::GroupOf(replica) : replica; }

BlockId LastReplicaIdOf(BlockId row_id) {
  return ec::IsStriped(row_id) ? ec::InternalBlockId(row_id, ec::kMaxWidth - 1) : row_id;
}

int ReplicaIndexOf(BlockId replica) {
  return ec::IsStriped(replica) ? ec::IndexInGroup(replica) : 0;
}

std::uint64_t BytesAtIndex(const BlockRow& row, int index) {
  const std::optional<EcPolicy>& policy = row.layout.policy;
  return policy ? ec::InternalBlockBytes(*policy, row.length, index) : row.length;
}

int PiecesToRead(const BlockRow& row) {
  return row.layout.policy ? ec::NonEmptyDataBlocks(*row.layout.policy, row.length) : 1;
}

int PiecesWhenWhole(const BlockRow& row) {
  if (!row.layout.policy) return row.layout.replication;
  return row.length == 0 ? 0 : PiecesToRead(row) + row.layout.policy->parity_units;
}

int PiecesToComplete(const BlockRow& row, int min_replication) {
  return row.layout.policy ? PiecesToRead(row) : min_replication;
}

bool SameContent(const BlockRow& before, const BlockRow& after) {
  return before.state == after.state && before.stamp == after.stamp &&
         before.length == after.length;
}

bool WasIssued(const IssuedIds& issued, const Replica& replica) {
  if (replica.stamp > issued.last_stamp) return false;
  if (replica.stamp > issued.lost_after_stamp && replica.stamp <= issued.lost_through_stamp) {
    return false;
  }
  if (!ec::IsStriped(replica.id)) return replica.id <= issued.last_block;
  return issued.last_group && ec::GroupOf(replica.id) <= *issued.last_group;
}

}  // namespace weft::namenode
