#include "namenode/blocks/repair/surplus.h"

#include <algorithm>
#include <climits>
#include <map>

#include "namenode/blocks/repair/assessor.h"
#include "namenode/blocks/repair/spread.h"

namespace weft::namenode {
namespace {

using Pieces = std::vector<const ReplicaHolder*>;

// Enough to try every choice among two copies of each of 16 indices.
constexpr int kMaxKeeperTrials = 200'000;
// Two internal blocks on one node are worse than any number in one rack.
constexpr int kSharedNodeCost = ec::kMaxWidth * ec::kMaxWidth;

// Two disks of a node may hold one piece for a moment, and the DataNode then drops either.
bool AreTwins(const ReplicaHolder& one, const ReplicaHolder& other) {
  return one.replica.id == other.replica.id && one.node->hello.uuid() == other.node->hello.uuid();
}

bool HasTwinIn(const Pieces& pieces, const ReplicaHolder& holder) {
  return std::ranges::any_of(pieces, [&](const auto* each) { return AreTwins(*each, holder); });
}

// Takes them in turns from the racks, so that as many as can be are kept.
Pieces ReplicasToKeep(Pieces candidates, int replication) {
  Pieces kept;
  Spread spread;
  while (std::ssize(kept) < replication && !candidates.empty()) {
    const auto next = std::ranges::min_element(
        candidates, {}, [&](const ReplicaHolder* each) { return spread.InRack(each->node->rack); });
    spread.Add(*(*next)->node);
    kept.push_back(*next);
    candidates.erase(next);
  }
  return kept;
}

// Finds one holder for each index, so that the fewest pairs share a node or a rack.
class KeeperSearch {
 public:
  explicit KeeperSearch(const Pieces& candidates) {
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
      const int added = CostOfAdding(*holder->node);
      chosen_.push_back(holder);
      Extend(cost + added);
      chosen_.pop_back();
    }
  }

  int CostOfAdding(const RosterNode& node) const {
    int cost = 0;
    for (const ReplicaHolder* other : chosen_) {
      if (other->node->rack == node.rack) ++cost;
      if (other->node->hello.uuid() == node.hello.uuid()) cost += kSharedNodeCost;
    }
    return cost;
  }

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
                                            int min_replication, const ReplicaHolder* outgoing) {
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
  const Pieces kept =
      striped ? KeeperSearch(certain).Run()
              : ReplicasToKeep(certain, std::max(row.layout.replication, min_replication));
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
