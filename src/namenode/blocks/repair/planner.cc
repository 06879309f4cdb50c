#include "namenode/blocks/repair/planner.h"

#include <algorithm>
#include <bitset>
#include <tuple>

#include "namenode/blocks/repair/spread.h"
#include "namenode/blocks/repair/surplus.h"
#include "namenode/blocks/repair/task_parts.h"
#include "namenode/blocks/wanted_types.h"

namespace weft::namenode {
namespace {

// Further replicas follow in another task.
constexpr std::size_t kMaxTargetsPerTask = ec::kMaxWidth;

class RestorePlanner {
 public:
  RestorePlanner(const BlockRow& row, std::span<const ReplicaHolder> holders,
                 const PlanningContext& context)
      : row_(row), holders_(holders), context_(context) {}

  std::optional<RepairPlan> Restore(std::span<const int> indices) && {
    indices = indices.first(std::min(indices.size(), kMaxTargetsPerTask));
    std::vector<NodeRef> staying;
    for (const ReplicaHolder& holder : holders_) {
      // A new replica may be standing in for any that is not in service.
      const Presence presence = PresenceOf(row_, holder, now_);
      const bool replaced = row_.layout.policy ? std::ranges::count(indices, IndexOf(holder)) > 0
                                               : presence != Presence::kInService;
      if (replaced || presence >= Presence::kLeaving) continue;
      staying.push_back(holder.node);
      ++held_[holder.disk->type];
    }
    std::vector<int> homeless;
    for (const int index : indices) {
      if (std::optional<Target> target = InPlace(index)) {
        ++held_[target->node->FindDisk(target->disk_id)->type];
        targets_.push_back(*std::move(target));
      } else {
        homeless.push_back(index);
      }
    }
    for (const Target& target : targets_) staying.push_back(target.node);
    if (homeless.empty()) return Finish();
    const int count = static_cast<int>(homeless.size());
    auto placed = Place(context_.targets.SampleFor(row_.id), staying, count, context_.shunned);
    strict_ = false;
    if (placed.size() < homeless.size()) placed = Place(all_, staying, count, context_.shunned);
    if (placed.empty() && targets_.empty() && !context_.shunned.empty()) {
      placed = Place(all_, staying, count, {});
    }
    if (placed.size() < homeless.size()) AwaitRoom();
    for (std::size_t i = 0; i < placed.size(); ++i) Take(placed[i], homeless[i]);
    return Finish();
  }

  // The copy that it leaves behind is then surplus.
  std::optional<RepairPlan> Move() && {
    std::vector<const ReplicaHolder*> pieces;
    Spread spread;
    for (const ReplicaHolder& holder : holders_) {
      if (PresenceOf(row_, holder, now_) != Presence::kInService) continue;
      pieces.push_back(&holder);
      spread.Add(*holder.node);
    }
    if (pieces.empty()) return std::nullopt;
    const ReplicaHolder* crowded = std::ranges::max(pieces, {}, [&](const ReplicaHolder* each) {
      return std::pair(spread.OnNode(each->node->hello.uuid()), spread.InRack(each->node->rack));
    });
    std::vector<NodeRef> staying;
    staying.reserve(pieces.size());
    for (const ReplicaHolder* piece : pieces) {
      staying.push_back(piece->node);
      if (piece != crowded) ++held_[piece->disk->type];
    }
    const bool shares_node = row_.layout.policy && spread.nodes() < spread.pieces();
    const auto gains_among = [&](const PlacementContext& nodes,
                                 std::span<const std::string> shunned) {
      const std::vector<BlockTarget> placed = Place(nodes, staying, 1, shunned);
      if (placed.empty()) return false;
      const NodeRef node = context_.targets.Find(placed.front().node_uuid);
      if (!shares_node && !spread.GainsByMoveTo(node->rack, row_.layout)) return false;
      Take(placed.front(), IndexOf(*crowded));
      return true;
    };
    if (gains_among(context_.targets.SampleFor(row_.id), context_.shunned)) return Finish();
    // Another rack is no reason to leave the policy, but a node of its own is.
    strict_ = strict_ && !shares_node;
    if (!gains_among(all_, {})) AwaitRoom();
    return Finish();
  }

 private:
  struct Target {
    NodeRef node;
    std::string disk_id;
    int index = 0;
  };
  using Sources = std::vector<const ReplicaHolder*>;

  static int IndexOf(const ReplicaHolder& holder) { return ReplicaIndexOf(holder.replica.id); }

  bool IsShunned(const RosterNode& node) const {
    return std::ranges::count(context_.shunned, node.hello.uuid()) > 0;
  }

  // A deletion that is under way could strike the new piece.
  bool Occupies(const ReplicaHolder& holder) const {
    return holder.doomed || (!IsWorthless(row_, holder.replica) &&
                             JudgeReplica(row_, holder.replica) != ReplicaVerdict::kEmpty);
  }

  std::vector<std::string> OccupiedNodes() const {
    std::vector<std::string> uuids;
    for (const ReplicaHolder& holder : holders_) {
      if (Occupies(holder)) uuids.push_back(holder.node->hello.uuid());
    }
    for (const Target& target : targets_) uuids.push_back(target.node->hello.uuid());
    return uuids;
  }

  std::optional<Target> InPlace(int index) const {
    for (const ReplicaHolder& holder : holders_) {
      if (IndexOf(holder) != index || !IsWorthless(row_, holder.replica)) continue;
      const std::string& uuid = holder.node->hello.uuid();
      const NodeRef node = context_.targets.Find(uuid);
      if (!node || IsShunned(*node) || std::ranges::count(OccupiedNodes(), uuid) > 0) continue;
      if (const RosterDisk* disk = FittingDisk(*node)) {
        return Target{.node = node, .disk_id = disk->usage.disk_id(), .index = index};
      }
    }
    return std::nullopt;
  }

  const RosterDisk* FittingDisk(const RosterNode& node) const {
    if (context_.policy == nullptr) return DiskWithRoom(node, piece_bytes_, all_.held);
    const WantedTypes types(*context_.policy, row_.layout, held_, /*is_new=*/false);
    for (const hadoop::StorageType type : types.current()) {
      if (const RosterDisk* disk = DiskWithRoom(node, piece_bytes_, all_.held, type)) return disk;
    }
    return nullptr;
  }

  std::vector<BlockTarget> Place(PlacementContext among, const std::vector<NodeRef>& staying,
                                 int count, std::span<const std::string> shunned) const {
    const Addition addition{
        .existing = staying,
        .count = count,
        .load =
            [&](const RosterNode& node) { return context_.loads.Rank(node, Loads::Role::kTarget); },
        .held = held_,
        .strict = strict_};
    if (context_.policy != nullptr) among.policy = context_.policy;
    PlacementRequest request{
        .layout = row_.layout, .block_bytes = piece_bytes_, .excluded_uuids = OccupiedNodes()};
    request.excluded_uuids.insert(request.excluded_uuids.end(), shunned.begin(), shunned.end());
    auto placed = PlaceMore(request, among, addition);
    return placed ? *std::move(placed) : std::vector<BlockTarget>();
  }

  void Take(const BlockTarget& placed, int index) {
    targets_.push_back({.node = context_.targets.Find(placed.node_uuid),
                        .disk_id = placed.disk_id,
                        .index = index});
  }

  void AwaitRoom() const {
    for (const NodeRef& node : all_.nodes) {
      if (DiskWithRoom(*node, piece_bytes_, all_.held) == nullptr) {
        context_.watch.AwaitRoom(*node, piece_bytes_);
      }
    }
  }

  // How far a source is from being one to count on.
  int Doubt(const ReplicaHolder& holder) const {
    if (holder.replica.accused) return 3;
    if (holder.doomed || !Responds(*holder.node, now_)) return 2;
    return IsShunned(*holder.node) ? 1 : 0;
  }

  Gate GateOf(const ReplicaHolder& source) const {
    return context_.loads.GateOf(*source.node, Loads::Role::kSource);
  }

  bool IsAtHand(const ReplicaHolder& source) const {
    return Doubt(source) == 0 && context_.loads.IsOpen(GateOf(source));
  }

  Sources RankSources() const {
    Sources sources;
    for (const ReplicaHolder& holder : holders_) {
      if (holder.live && WorthReading(JudgeReplica(row_, holder.replica))) {
        sources.push_back(&holder);
      }
    }
    std::ranges::sort(sources, {}, [&](const ReplicaHolder* source) {
      // A leaving node is kept for the pieces that only it can give without decoding.
      const bool spared = row_.layout.policy && !source->node->InService();
      return std::tuple(Doubt(*source), !context_.loads.IsOpen(GateOf(*source)), spared,
                        context_.loads.Rank(*source->node, Loads::Role::kSource),
                        source->node->rack != targets_.front().node->rack);
    });
    return sources;
  }

  // The best of each index, as many as a decoder needs.
  Sources ForDecoding(const Sources& ranked) const {
    Sources chosen;
    std::bitset<ec::kMaxWidth> seen;
    for (const ReplicaHolder* source : ranked) {
      if (seen.test(IndexOf(*source)) || std::ssize(chosen) == PiecesToRead(row_)) continue;
      seen.set(IndexOf(*source));
      chosen.push_back(source);
    }
    return chosen;
  }

  // Empty unless every target's piece is there to be copied.
  Sources ForCopying(const Sources& ranked) const {
    Sources chosen;
    for (const Target& target : targets_) {
      const auto source = std::ranges::find_if(ranked, [&](const ReplicaHolder* each) {
        return IndexOf(*each) == target.index && Doubt(*each) < 2;
      });
      if (source == ranked.end()) return {};
      if (std::ranges::count(chosen, *source) == 0) chosen.push_back(*source);
    }
    return chosen;
  }

  // Copying reads less, so a piece is decoded only if it must be, or while its holder is busy.
  Sources ChooseReads(const Sources& ranked, proto::RestoreTask& task) const {
    const auto at_hand = [&](const ReplicaHolder* source) { return IsAtHand(*source); };
    Sources copied = ForCopying(ranked);
    if (!copied.empty() && std::ranges::all_of(copied, at_hand)) return copied;
    // If those are busy too, it waits for them: waiting for the holder would leave them idle.
    Sources decoded = ForDecoding(ranked);
    const auto relieves = [&](const ReplicaHolder* source) {
      return Doubt(*source) == 0 && std::ranges::count(copied, source) == 0;
    };
    const bool decodable =
        std::ssize(decoded) == PiecesToRead(row_) && std::ranges::all_of(decoded, relieves);
    if (!copied.empty() && !decodable) return copied;
    task.set_decode(row_.layout.policy && decodable);
    return decoded;
  }

  std::optional<RepairPlan> Finish() const {
    if (targets_.empty()) return std::nullopt;
    RepairPlan plan{.runner = targets_.front().node};
    proto::RestoreTask& task = *plan.task.mutable_restore();
    *task.mutable_block() = FactsOf(row_, holders_);
    for (const Target& target : targets_) {
      *task.add_targets() = PlaceOf(*target.node, target.disk_id, target.index);
      plan.gates.push_back(context_.loads.GateOf(*target.node, Loads::Role::kTarget));
    }
    const Sources ranked = RankSources();
    for (const ReplicaHolder* source : ranked) {
      *task.add_sources() = PlaceOf(*source);
      // Where replicas disagree and none is on record, a faithful copy is the best that can be
      // made.
      if (!row_.layout.policy && source->replica.crc) {
        task.mutable_block()->mutable_crcs()->insert({0, *source->replica.crc});
      }
    }
    for (const ReplicaHolder* read : ChooseReads(ranked, task)) plan.gates.push_back(GateOf(*read));
    return plan;
  }

  const BlockRow& row_;
  const std::span<const ReplicaHolder> holders_;
  const PlanningContext& context_;
  const PlacementContext& all_ = context_.targets.all();
  const Instant now_ = all_.now;
  const std::uint64_t piece_bytes_ = BytesAtIndex(row_, 0);
  std::vector<Target> targets_;
  TypeCounts held_{};  // Of the pieces that stay, and of the targets.
  // A sample may lack a type that the cluster has, so fallbacks wait until all nodes are asked.
  bool strict_ = context_.policy != nullptr;
};

}  // namespace

std::optional<RepairPlan> PlanVerification(const BlockRow& row,
                                           std::span<const ReplicaHolder> holders,
                                           const PlanningContext& context) {
  const ReplicaHolder* accused = nullptr;
  for (const ReplicaHolder& holder : holders) {
    if (!AwaitsVerification(row, holder, context.targets.all().now)) continue;
    accused = &holder;
    if (std::ranges::count(context.shunned, holder.node->hello.uuid()) == 0) break;
  }
  if (accused == nullptr) return std::nullopt;
  RepairPlan plan{.runner = accused->node,
                  .gates = {context.loads.GateOf(*accused->node, Loads::Role::kSource)}};
  plan.task.mutable_verify_replica()->set_block_id(accused->replica.id.value());
  plan.task.mutable_verify_replica()->set_generation_stamp(row.stamp.value());
  return plan;
}

std::optional<RepairPlan> PlanRestore(const BlockRow& row, std::span<const ReplicaHolder> holders,
                                      const Assessment& assessment,
                                      const PlanningContext& context) {
  RestorePlanner planner(row, holders, context);
  if (!assessment.to_restore.empty()) return std::move(planner).Restore(assessment.to_restore);
  return assessment.badly_placed ? std::move(planner).Move() : std::nullopt;
}

}  // namespace weft::namenode
