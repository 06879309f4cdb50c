#include "namenode/blocks/repair/assessor.h"

#include <algorithm>

#include "namenode/blocks/repair/spread.h"

namespace weft::namenode {
namespace {

Presence PresenceOn(const RosterNode& node, Instant now) {
  const bool live = node.LiveAt(now);
  if (!live && now >= node.given_up_at) return Presence::kNone;
  if (node.Decommissioning()) return live ? Presence::kLeaving : Presence::kNone;
  if (node.InMaintenance()) return Presence::kInMaintenance;
  if (!live) return Presence::kAway;
  return node.StaleAt(now) ? Presence::kStale : Presence::kInService;
}

// A node that its pipeline has dropped is left with an older stamp.
bool IsWrittenTo(const BlockRow& row, std::span<const ReplicaHolder> holders,
                 const std::string& uuid) {
  return std::ranges::count(row.targets, uuid, &BlockTarget::node_uuid) > 0 ||
         std::ranges::any_of(holders, [&](const ReplicaHolder& holder) {
           return holder.node->hello.uuid() == uuid && holder.replica.stamp >= row.stamp;
         });
}

}  // namespace

Presence PresenceOf(const BlockRow& row, const ReplicaHolder& holder, Instant now) {
  if (holder.doomed || JudgeReplica(row, holder.replica) != ReplicaVerdict::kGood) {
    return Presence::kNone;
  }
  return PresenceOn(*holder.node, now);
}

bool IsCertain(const BlockRow& row, const ReplicaHolder& holder, Instant now) {
  return PresenceOf(row, holder, now) == Presence::kInService && holder.disk->reported &&
         !holder.node->registration->rows_lag();
}

bool AwaitsVerification(const BlockRow& row, const ReplicaHolder& holder, Instant now) {
  return holder.replica.accused && !holder.replica.damaged && !holder.doomed &&
         Responds(*holder.node, now) &&
         JudgeReplica(row, holder.replica) == ReplicaVerdict::kAccused;
}

// A whole block has a slot for each replica, or for each internal block that holds any bytes.
class Assessor::Examination {
 public:
  Examination(const BlockRow& row, const Shape& shape, int floor, Instant now)
      : row_(row), shape_(shape), floor_(floor), now_(now) {
    if (row.layout.policy) slots_.resize(row.layout.policy->width());
    for (int index = 0; index < std::ssize(slots_); ++index) slots_[index].index = index;
  }

  void Add(const ReplicaHolder& holder) {
    const ReplicaVerdict verdict = JudgeReplica(row_, holder.replica);
    if (verdict == ReplicaVerdict::kEmpty) return;
    if (holder.live && ShowsDamage(verdict)) found_.has_damage = true;
    if (holder.doomed || verdict != ReplicaVerdict::kGood) {
      found_.has_surplus = found_.has_surplus || holder.live;
      to_verify_ = to_verify_ || AwaitsVerification(row_, holder, now_);
      if (WorthReading(verdict) && Responds(*holder.node, now_)) {
        ++(verdict == ReplicaVerdict::kGood ? doomed_ : damaged_);
      }
      return;
    }
    Slot& slot = SlotOf(holder);
    const Presence presence = PresenceOn(*holder.node, now_);
    if (presence == Presence::kInService) {
      const bool again = slot.presence == presence;
      if (!again || row_.layout.policy) spread_.Add(*holder.node);
    }
    slot.presence = std::min(slot.presence, presence);
    slot.live = slot.live || holder.live;
    slot.responds = slot.responds || Responds(*holder.node, now_);
    if (row_.layout.policy && holder.replica.crc && !row_.crcs.contains(slot.index)) {
      found_.has_unrecorded_crc = true;
    }
  }

  Assessment Finish() && {
    found_.readable = static_cast<int>(std::ranges::count_if(slots_, &Slot::live));
    responding_ = static_cast<int>(std::ranges::count_if(slots_, &Slot::responds));
    KeepNeededSlots();
    const int in_service = Count(Presence::kInService);
    const int serving = in_service + Count(Presence::kStale);
    found_.missing = found_.readable < to_read_;
    found_.low_redundancy =
        !found_.missing && serving < std::max(whole_ - Count(Presence::kInMaintenance), floor_);
    if (found_.missing) {
      found_.has_surplus = false;
    } else if (spread_.pieces() > in_service) {
      found_.has_surplus = true;
    } else if (in_service == whole_) {
      found_.badly_placed = IsBadlyPlaced();
    }
    // Without a node that lacks a piece, there is nowhere to put one.
    if (in_service < whole_ && shape_.nodes > spread_.nodes()) ChooseRestores(in_service);
    found_.urgency = HowUrgent();
    return std::move(found_);
  }

 private:
  struct Slot {
    int index = 0;
    std::string_view node;  ///< Of a replica.
    Presence presence = Presence::kNone;
    bool live = false;
    bool responds = false;
  };

  Slot& SlotOf(const ReplicaHolder& holder) {
    if (row_.layout.policy) return slots_[ReplicaIndexOf(holder.replica.id)];
    const std::string_view node = holder.node->hello.uuid();
    auto* const found = std::ranges::find(slots_, node, &Slot::node);
    return found != slots_.end() ? *found : slots_.emplace_back(Slot{.node = node});
  }

  void KeepNeededSlots() {
    if (const std::optional<EcPolicy>& policy = row_.layout.policy) {
      slots_.erase(slots_.begin() + to_read_, slots_.begin() + policy->data_units);
    } else {
      std::ranges::sort(slots_, {}, &Slot::presence);
    }
    slots_.resize(whole_);
  }

  int Count(Presence presence) const {
    return static_cast<int>(std::ranges::count(slots_, presence, &Slot::presence));
  }

  bool IsBadlyPlaced() const {
    if (shape_.nodes <= spread_.nodes() || whole_ < 2) return false;
    if (spread_.nodes() < whole_) return true;
    // Most blocks would gain nothing from any rack, and a census should not try each.
    if (!spread_.GainsByMoveTo({}, row_.layout)) return false;
    return std::ranges::any_of(shape_.nodes_by_rack, [&](const auto& entry) {
      const auto& [rack, nodes] = entry;
      return nodes > spread_.InRack(rack) && spread_.GainsByMoveTo(rack, row_.layout);
    });
  }

  void ChooseRestores(int in_service) {
    found_.salvageable =
        responding_ < to_read_ && responding_ + damaged_ > to_read_ && !row_.crcs.empty();
    Restore(Presence::kNone, whole_);
    const bool has_spare = responding_ > to_read_;
    if (!has_spare) RestoreAbsent(whole_);
    Restore(Presence::kLeaving, whole_);
    if (Count(Presence::kInMaintenance) == 0) return;
    Restore(Presence::kInMaintenance, floor_ - in_service);
    if (has_spare) RestoreAbsent(floor_ - in_service);
  }

  void RestoreAbsent(int limit) {
    Restore(Presence::kAway, limit);
    Restore(Presence::kStale, limit);
  }

  void Restore(Presence presence, int limit) {
    const bool rebuildable = responding_ + doomed_ >= to_read_ || found_.salvageable;
    for (const Slot& slot : slots_) {
      if (slot.presence != presence || std::ssize(found_.to_restore) >= limit) continue;
      if (rebuildable || slot.responds) found_.to_restore.push_back(slot.index);
    }
  }

  std::optional<Urgency> HowUrgent() const {
    if (to_verify_ || !found_.to_restore.empty()) {
      if (responding_ >= whole_) return Urgency::kNothingLost;
      if (responding_ <= to_read_) return Urgency::kNoSpare;
      return responding_ == to_read_ + 1 ? Urgency::kOneSpare : Urgency::kMoreSpares;
    }
    if (found_.has_unrecorded_crc) return Urgency::kNothingLost;
    return found_.badly_placed ? std::optional(Urgency::kPlacement) : std::nullopt;
  }

  const BlockRow& row_;
  const Shape& shape_;
  const int floor_;
  const Instant now_;
  const int to_read_ = PiecesToRead(row_);
  const int whole_ = PiecesWhenWhole(row_);
  absl::InlinedVector<Slot, ec::kMaxWidth> slots_;
  Spread spread_;  // Of the pieces in service.
  int responding_ = 0;
  // These two can still be read, as a last resort.
  int damaged_ = 0;
  int doomed_ = 0;
  bool to_verify_ = false;
  Assessment found_;
};

void Assessor::Refresh() {
  // Held throughout, so that an older view cannot replace a newer one.
  const std::lock_guard lock(mutex_);
  const Instant now = clock_.Now();
  Shape shape;
  for (const NodeRef& node : roster_.All()) {
    if (!node->TakesWrites(now)) continue;
    ++shape.nodes;
    ++shape.nodes_by_rack[node->rack];
  }
  shape_ = std::make_shared<Shape>(std::move(shape));
}

std::shared_ptr<const Assessor::Shape> Assessor::shape() const {
  const std::lock_guard lock(mutex_);
  return shape_;
}

int Assessor::MaintenanceFloor(const BlockRow& row) const {
  const int wanted = settings_.maintenance_replication;
  return std::min(PiecesWhenWhole(row),
                  row.layout.policy ? PiecesToRead(row) + std::max(wanted - 1, 0) : wanted);
}

Assessment Assessor::Assess(const BlockRow& row, std::span<const ReplicaHolder> holders) const {
  const std::shared_ptr<const Shape> cluster = shape();
  Examination examination(row, *cluster, MaintenanceFloor(row), clock_.Now());
  for (const ReplicaHolder& holder : holders) examination.Add(holder);
  return std::move(examination).Finish();
}

int Assessor::RacksWanted(const BlockRow& row, std::span<const ReplicaHolder> holders) const {
  const Instant now = clock_.Now();
  Spread spread;
  for (const ReplicaHolder& holder : holders) {
    if (holder.live && PresenceOf(row, holder, now) != Presence::kNone) spread.Add(*holder.node);
  }
  const int whole = PiecesWhenWhole(row);
  const int racks = static_cast<int>(shape()->nodes_by_rack.size());
  return std::max(std::min({racks, whole, row.layout.policy ? whole : 2}) - spread.racks(), 0);
}

Result<bool> Assessor::MayLeave(const BlockRow& row, const RosterNode& node) const {
  ASSIGN_OR_RETURN(auto holders, holders_.Of(row.id));
  if (row.state != BlockState::kComplete) return !IsWrittenTo(row, holders, node.hello.uuid());
  std::vector<int> own;
  std::erase_if(holders, [&](const ReplicaHolder& holder) {
    if (holder.node->hello.uuid() != node.hello.uuid()) return false;
    // The report that it is finalized may be on its way.
    const ReplicaVerdict verdict = JudgeReplica(row, holder.replica);
    if (WorthReading(verdict) || verdict == ReplicaVerdict::kUnfinished) {
      own.push_back(ReplicaIndexOf(holder.replica.id));
    }
    return true;
  });
  if (own.empty()) return true;

  const Instant now = clock_.Now();
  const int floor = MaintenanceFloor(row);
  const int certain = CountPieces(
      row, holders, [&](const auto& holder, auto) { return IsCertain(row, holder, now); });
  if (!node.Decommissioning()) return certain >= floor;

  const auto stays = [&](const ReplicaHolder& holder, ReplicaVerdict /*verdict*/ = {}) {
    return IsCertain(row, holder, now) ||
           (certain >= std::max(floor, 1) &&
            PresenceOf(row, holder, now) == Presence::kInMaintenance);
  };
  if (!row.layout.policy) {
    // A job's files ask for ten replicas, however small the cluster.
    return CountPieces(row, holders, stays) >= PiecesWhenWhole(row) ||
           certain >= std::max(settings_.default_replication, shape()->nodes);
  }
  return std::ranges::all_of(own, [&](int index) {
    return std::ranges::any_of(holders, [&](const ReplicaHolder& holder) {
      return ReplicaIndexOf(holder.replica.id) == index && stays(holder);
    });
  });
}

}  // namespace weft::namenode
