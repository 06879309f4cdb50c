#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/replica_table.h"
#include "namenode/blocks/roster.h"

namespace weft::namenode {

/// A replica together with the disk that holds it.
struct ReplicaHolder {
  Replica replica;
  NodeRef node;
  const RosterDisk* disk = nullptr;  ///< Within `node`.
  bool live = false;
  /// Its DataNode has been told to delete it.
  bool doomed = false;
};

/// Joins replica rows with the roster. Thread-safe.
class Holders {
 public:
  Holders(const ReplicaTable& table, const Roster& roster, const Clock& clock, int min_replication)
      : table_(table), roster_(roster), clock_(clock), min_replication_(min_replication) {}

  /// On live and dead nodes, in order of replica id.
  Result<std::vector<ReplicaHolder>> Of(BlockId row_id) const;
  /// Leaves out replicas on disks that no node has any more.
  std::vector<ReplicaHolder> Join(std::span<const Replica> replicas) const;

  // See BlockManager.
  Result<BlockReports> Reports(const BlockRow& row) const;

  /// Whether reports that are on their way may bring holders of this complete block.
  Result<bool> MayHearOfMore(const BlockRow& row) const;

  int min_replication() const { return min_replication_; }

 private:
  bool AwaitsTarget(const BlockRow& row, std::span<const ReplicaHolder> reported) const;

  const ReplicaTable& table_;
  const Roster& roster_;
  const Clock& clock_;
  const int min_replication_;
};

/// The distinct indices of a group, or the distinct nodes of a replicated block, among the holders
/// that count.
int CountPieces(const BlockRow& row, std::span<const ReplicaHolder> holders,
                absl::FunctionRef<bool(const ReplicaHolder&, ReplicaVerdict)> counts);

/// For each index, the CRC that more than half of its holders report.
BlockCrcs AgreedCrcs(std::span<const ReplicaHolder> holders);

/// Pieces on live nodes that are good.
int CountGoodPieces(const BlockRow& row, std::span<const ReplicaHolder> holders);

/// Pieces on live nodes that readers are sent to.
int CountOfferedPieces(const BlockRow& row, std::span<const ReplicaHolder> holders);

/// Whether readers are sent to such a replica of a complete block.
inline bool WorthReading(ReplicaVerdict verdict) {
  return verdict == ReplicaVerdict::kGood || verdict == ReplicaVerdict::kAccused;
}

inline bool ShowsDamage(ReplicaVerdict verdict) {
  return verdict == ReplicaVerdict::kAccused || verdict == ReplicaVerdict::kMismatched;
}

}  // namespace weft::namenode
