#include "namenode/blocks/repair/surplus.h"

#include <algorithm>
#include <climits>
#include <map>
#include <tuple>

#include "namenode/blocks/repair/assessor.h"
#include "namenode/blocks/repair/spread.h"
#include "namenode/blocks/wanted_types.h"

namespace weft::namenode {
namespace {

using Pieces = std::vector<const ReplicaHolder*>;

// Enough to try every choice among two copies of each of 16 indices.
constexpr int kMaxKeeperTrials = 200'000;
// Two internal blocks in one rack are worse than any number on the wrong type of disk, which cost
// 1 each; and two on one node are worse than any number in one rack.
constexpr int kSharedRackCost = ec::kMaxWidth + 1;
constexpr int kSharedNodeCost = kSharedRackCost * ec::kMaxWidth * ec::kMaxWidth;

// Two disks of a node may hold one piece for a moment, and the DataNode then drops either.
bool AreTwins(const ReplicaHolder& one, const ReplicaHolder& other) {
  return one.replica.id == other.replica.id && one.node->hello.uuid() == other.node->hello.uuid();
}

bool HasTwinIn(const Pieces& pieces, const ReplicaHolder& holder) {
  return std::ranges::any_of(pieces, [&](const auto* each) { return AreTwins(*each, holder); });
}

// 0 on a type that the policy lacks, 1 on another that it names, and otherwise 2.
int MisfitOf(const ReplicaHolder& holder, const std::optional<WantedTypes>& types) {
  if (!types || types->lacking(holder.disk->type) > 0) return 0;
  return types->named().test(holder.disk->type) ? 1 : 2;
}

// Takes them in turns from the racks, so that as many as can be are kept. The policy's types count
// for more than a third rack, but not than a second.
Pieces ReplicasToKeep(Pieces candidates, int replication, std::optional<WantedTypes> types) {
  Pieces kept;
  Spread spread;
  while (std::ssize(kept) < replication && !candidates.empty()) {
    const bool needs_rack = spread.racks() == 1 && std::ssize(kept) + 1 == replication;
    const auto next = std::ranges::min_element(candidates, {}, [&](const ReplicaHolder* each) {
      const int in_rack = spread.InRack(each->node->rack);
      return std::tuple(needs_rack && in_rack > 0, MisfitOf(*each, types), in_rack);
    });
    if (types) types->Take((*next)->disk->type);
    spread.Add(*(*next)->node);
    kept.push_back(*next);
    candidates.erase(next);
  }
  return kept;
}

// Finds one holder for each index, so that the fewest pairs share a node or a rack.
class KeeperSearch {
 public:
  KeeperSearch(const Pieces& candidates, const std::optional<WantedTypes>& types) : types_(types) {
    std::map<BlockId, Pieces> by_id;
    for (const ReplicaHolder* holder : candidates) by_id[holder->replica.id].push_back(holder);
    for (auto& [id, choices] : by_id) choices_.push_back(std::move(choices));
    std::ranges::sort(choices_, {}, [](const Pieces& choices) { return choices.size(); });
  }

  Pieces Run() && {
    Extend(0);
    return std::move(best_);
  }

 private:
  void Extend(int cost) {
    if (cost >= best_cost_ || ++trials_ > kMaxKeeperTrials) return;
    if (chosen_.size() == choices_.size()) {
      best_ = chosen_;
      best_cost_ = cost;
      return;
    }
    for (const ReplicaHolder* holder : choices_[chosen_.size()]) {
      const int added = CostOfAdding(*holder->node) + std::min(MisfitOf(*holder, types_), 1);
      chosen_.push_back(holder);
      Extend(cost + added);
      chosen_.pop_back();
    }
  }

  int CostOfAdding(const RosterNode& node) const {
    int cost = 0;
    for (const ReplicaHolder* other : chosen_) {
      if (other->node->rack == node.rack) cost += kSharedRackCost;
      if (other->node->hello.uuid() == node.hello.uuid()) cost += kSharedNodeCost;
    }
    return cost;
  }

  const std::optional<WantedTypes>& types_;
  std::vector<Pieces> choices_;
  Pieces chosen_;
  Pieces best_;
  int best_cost_ = INT_MAX;
  int trials_ = 0;
};

}  // namespace

bool IsWorthless(const BlockRow& row, const Replica& replica) {
  const ReplicaVerdict verdict = JudgeReplica(row, replica);
  if (replica.stamp > row.stamp || verdict == ReplicaVerdict::kEmpty) return false;
  return replica.damaged || !WorthReading(verdict);
}

std::vector<const ReplicaHolder*> SurplusOf(const BlockRow& row,
                                            std::span<const ReplicaHolder> holders, Instant now,
                                            int min_replication, const BlockPolicies& policies,
                                            const ReplicaHolder* outgoing) {
  Pieces certain;
  for (const ReplicaHolder& holder : holders) {
    if (outgoing != nullptr && AreTwins(holder, *outgoing)) continue;
    if (IsCertain(row, holder, now) && !HasTwinIn(certain, holder)) certain.push_back(&holder);
  }
  // Among equally good choices, the fullest disks give theirs up.
  std::ranges::sort(certain, std::greater(), [](const ReplicaHolder* holder) {
    return std::pair(holder->disk->usage.remaining_bytes(), holder->replica.disk);
  });
  const bool striped = row.layout.policy.has_value();
  std::optional<WantedTypes> types;
  const auto differs = [&](const auto* each) { return each->disk->type != certain[0]->disk->type; };
  if (std::ranges::any_of(certain, differs)) {
    types.emplace(policies.FindOrDefault(row), row.layout, TypeCounts(), /*is_new=*/false);
  }
  const Pieces kept =
      striped ? KeeperSearch(certain, types).Run()
              : ReplicasToKeep(certain, std::max(row.layout.replication, min_replication), types);
  if (std::ssize(kept) < PiecesToComplete(row, min_replication)) return {};

  const bool whole = std::ssize(kept) >= PiecesWhenWhole(row);
  const auto is_made_up_for = [&](const ReplicaHolder& holder) {
    return whole || (striped && std::ranges::any_of(kept, [&](const ReplicaHolder* each) {
                       return each->replica.id == holder.replica.id;
                     }));
  };
  const auto is_spare = [&](const ReplicaHolder& holder) {
    if (holder.replica.stamp < row.stamp) return true;
    if (!is_made_up_for(holder)) return false;
    if (holder.doomed || IsWorthless(row, holder.replica)) return true;
    return IsCertain(row, holder, now) && !HasTwinIn(kept, holder);
  };
  Pieces surplus;
  for (const ReplicaHolder& holder : holders) {
    if (is_spare(holder)) surplus.push_back(&holder);
  }
  return surplus;
}

}  // namespace weft::namenode
