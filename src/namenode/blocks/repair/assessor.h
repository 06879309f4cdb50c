#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "ec/geometry.h"
#include "namenode/blocks/holders.h"
#include "namenode/blocks/settings.h"

namespace weft::namenode {

/// What a reported piece is worth to its block's redundancy, the best first.
enum class Presence : std::uint8_t {
  kInService,
  kStale,          ///< Its node is in service, but late with its heartbeats.
  kInMaintenance,  ///< Its node is live, or is expected back.
  kAway,           ///< Its node is not live, and has not been given up.
  kLeaving,        ///< Its node is live, and is being decommissioned or has been.
  kNone,           ///< It is not good, is being deleted, or its node has been given up.
};

/// Whether the node can be expected to answer now.
inline bool Responds(const RosterNode& node, Instant now) {
  return node.LiveAt(now) && !node.StaleAt(now);
}

Presence PresenceOf(const BlockRow& row, const ReplicaHolder& holder, Instant now);

/// Whether a piece is good and in service, on the word of a fresh report. Only such a one makes up
/// for another that is deleted or leaves.
bool IsCertain(const BlockRow& row, const ReplicaHolder& holder, Instant now);

/// Whether only a reader says that it is corrupt, and its DataNode can be asked.
bool AwaitsVerification(const BlockRow& row, const ReplicaHolder& holder, Instant now);

/// The order of repairs.
enum class Urgency : std::uint8_t { kNoSpare, kOneSpare, kMoreSpares, kNothingLost, kPlacement };

/// What a complete block lacks.
struct Assessment {
  int readable = 0;  ///< Good pieces on live nodes.
  bool missing = false;
  bool low_redundancy = false;
  bool badly_placed = false;
  bool has_damage = false;
  /// A good internal block has a CRC that the row lacks.
  bool has_unrecorded_crc = false;
  /// It has more pieces than it needs, or useless ones.
  bool has_surplus = false;
  /// It is missing, but its damaged pieces may be whole between them.
  bool salvageable = false;
  /// The indices to make now, those most missed first; 0 for each replica.
  absl::InlinedVector<int, ec::kMaxWidth> to_restore;
  /// Absent if there is nothing that repair could do now.
  std::optional<Urgency> urgency;
};

/// Judges blocks against the cluster as it is. Thread-safe.
class Assessor {
 public:
  Assessor(const BlockSettings& settings, const Roster& roster, const Holders& holders,
           const Clock& clock)
      : settings_(settings), roster_(roster), holders_(holders), clock_(clock) {}

  /// Takes note of the nodes and racks that there are now.
  void Refresh();

  /// The block must be complete.
  Assessment Assess(const BlockRow& row, std::span<const ReplicaHolder> holders) const;

  /// How many more racks a block should be on.
  int RacksWanted(const BlockRow& row, std::span<const ReplicaHolder> holders) const;

  /// Whether the block is safe without `node`, which is being decommissioned or is entering
  /// maintenance. One that is being written is not, unless its writer has dropped the node.
  Result<bool> MayLeave(const BlockRow& row, const RosterNode& node) const;

 private:
  /// Of the nodes that take writes.
  struct Shape {
    int nodes = 0;
    absl::flat_hash_map<std::string, int> nodes_by_rack;
  };
  class Examination;

  std::shared_ptr<const Shape> shape() const;
  /// The pieces that must be in service, whatever is in maintenance.
  int MaintenanceFloor(const BlockRow& row) const;

  const BlockSettings& settings_;
  const Roster& roster_;
  const Holders& holders_;
  const Clock& clock_;

  mutable std::mutex mutex_;  // Guards shape_.
  std::shared_ptr<const Shape> shape_ = std::make_shared<Shape>();
};

}  // namespace weft::namenode
