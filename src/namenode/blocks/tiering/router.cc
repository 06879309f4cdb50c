#include "namenode/blocks/tiering/router.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <tuple>

#include "namenode/blocks/placement.h"
#include "namenode/blocks/repair/repairer.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::microseconds kRouterRestPerStore{200};
constexpr std::uint32_t kTieringMovesPerNode = 100;
// Choosing among more would cost more than it gains.
constexpr int kTieringTargetsCompared = 64;

proto::BalancingTerms TermsForTiering() {
  proto::BalancingTerms terms;
  terms.set_moves_per_node(kTieringMovesPerNode);
  return terms;
}

bool HoldsAnyPiece(std::span<const ReplicaHolder> holders, const RosterNode& node) {
  return std::ranges::any_of(holders, [&](const ReplicaHolder& holder) {
    return holder.node->hello.uuid() == node.hello.uuid();
  });
}

}  // namespace

Router::Router(BlockParts& parts, const Repairer& repairer, Moves& moves, Shifts& shifts)
    : parts_(parts),
      repairer_(repairer),
      moves_(moves),
      shifts_(shifts),
      terms_(TermsForTiering()),
      surveyor_(parts, repairer, terms_) {}

void Router::Refresh() {
  now_ = parts_.clock.Now();
  if (now_ < next_survey_) return;
  survey_.emplace(surveyor_.Survey());
  next_survey_ = now_ + (kRouterRestPerStore * (std::ssize(survey_->accounts) + 1));
  stores_by_uuid_.clear();
  stores_by_type_ = {};
  for (std::size_t store = 0; store < survey_->accounts.size(); ++store) {
    const StoreAccount& account = *survey_->accounts[store];
    stores_by_uuid_[account.node()->hello.uuid()].push_back(store);
    stores_by_type_[account.type()].push_back(store);
  }
}

bool Router::IsOpen(std::size_t store) const {
  const StoreAccount& account = *survey_->accounts[store];
  return account.traffic().IsOpen(*account.node(), now_);
}

bool Router::IsOpen(const Lane& lane) const {
  if (lane.shifts) return shifts_.IsOpen(lane.uuid);
  const auto stores = stores_by_uuid_.find(lane.uuid);
  return stores == stores_by_uuid_.end() || IsOpen(stores->second.front());
}

Result<Router::Verdict> Router::Route(BlockId row_id) {
  ASSIGN_OR_RETURN(auto row, parts_.catalog.FindBlock(row_id));
  if (!row || row->state != BlockState::kComplete) return Verdict();
  if (moves_.Has(row_id) || repairer_.IsWorkingOn(row_id))
    return Verdict{.kind = Verdict::kDeferred};
  Subject block{.row = *std::move(row)};
  ASSIGN_OR_RETURN(block.holders, parts_.holders.Of(row_id));
  ASSIGN_OR_RETURN(const StoragePolicy* policy, parts_.policies.Find(block.row));
  const Misfit misfit(block.row, block.holders, *policy, now_);
  if (!misfit.any()) return Verdict();
  if (std::optional<Verdict> shifted = Shift(block, misfit)) return *std::move(shifted);
  return Move(block, misfit);
}

std::optional<Router::Verdict> Router::Shift(const Subject& block, Misfit misfit) {
  std::vector<std::pair<const ReplicaHolder*, const RosterDisk*>> chosen;
  for (const ReplicaHolder* piece : misfit.pieces()) {
    const RosterNode& node = *piece->node;
    const bool has_twin = std::ranges::any_of(block.holders, [&](const ReplicaHolder& other) {
      return &other != piece && other.replica.id == piece->replica.id &&
             other.node->hello.uuid() == node.hello.uuid();
    });
    if (has_twin || !IsCertain(block.row, *piece, now_) || !node.TakesWrites(now_) ||
        std::ranges::count(misfit.pieces(), piece) == 0) {
      continue;
    }
    for (const hadoop::StorageType type : misfit.wanted()) {
      const RosterDisk* disk = DiskWithRoom(node, piece->replica.length, parts_.held_room, type);
      if (disk == nullptr || !disk->reported) continue;
      const Lane lane{.uuid = node.hello.uuid(), .shifts = true};
      if (!IsOpen(lane)) return Verdict{.kind = Verdict::kQueued, .lane = lane};
      chosen.emplace_back(piece, disk);
      misfit.Settle(*piece, type);
      break;
    }
  }
  if (chosen.empty()) return std::nullopt;
  BlockRow promised{.id = block.row.id};
  for (const auto& [piece, disk] : chosen) {
    promised.targets.push_back({piece->node->hello.uuid(), disk->usage.disk_id()});
    shifts_.Begin(block.row, *piece, *disk);
  }
  parts_.held_room.Hold(promised, BytesAtIndex(block.row, 0));
  return Verdict{.kind = Verdict::kBegun, .pieces = static_cast<int>(chosen.size())};
}

Router::Verdict Router::Move(const Subject& block, const Misfit& misfit) {
  const Assessment assessment = parts_.assessor.Assess(block.row, block.holders);
  const bool lacks = assessment.urgency && *assessment.urgency != Urgency::kPlacement;
  Obstacles obstacles{.absence = lacks || assessment.has_surplus};
  const TypeList types = misfit.wanted();
  if (!obstacles.absence) {
    for (const ReplicaHolder* piece : misfit.pieces()) {
      if (TryToMove(block, *piece, types, obstacles)) return {.kind = Verdict::kBegun, .pieces = 1};
    }
  }
  if (obstacles.busy) return {.kind = Verdict::kQueued, .lane = *obstacles.busy};
  if (obstacles.repair) return {.kind = Verdict::kDeferred};
  if (obstacles.absence) {
    return {.kind = Verdict::kHindered,
            .why = fmt::format("blk_{} is not whole, or a DataNode that it needs is away",
                               block.row.id)};
  }
  return {.kind = Verdict::kStuck,
          .why = fmt::format("no DataNode has room on {} for blk_{} and keeps it on as many nodes "
                             "and racks",
                             hadoop::StorageType_Name(types.front()), block.row.id)};
}

bool Router::IsAvailable(std::size_t store, Obstacles& obstacles) const {
  const StoreAccount& account = *survey_->accounts[store];
  if (survey_->stores[store].available && !account.traffic().Rests(now_)) return true;
  (repairer_.IsUsing(*account.node()) ? obstacles.repair : obstacles.absence) = true;
  return false;
}

bool Router::TryToMove(const Subject& block, const ReplicaHolder& piece, const TypeList& types,
                       Obstacles& obstacles) {
  const BlockRow& row = block.row;
  const std::optional<Spots> others = SpotsBeside(row, block.holders, piece, nullptr, now_);
  const std::optional<std::size_t> source = StoreOf(piece);
  if (!others || !source) {
    // With no node to spare it will never be whole, and has nowhere to go either.
    obstacles.absence = obstacles.absence || !IsCertain(row, piece, now_) ||
                        stores_by_uuid_.size() > block.holders.size();
    return false;
  }
  const std::optional<Destination> target = ChooseTarget(block, piece, *others, types, obstacles);
  if (!target || !IsAvailable(*source, obstacles)) return false;
  for (const std::size_t store : {*source, target->store}) {
    if (IsOpen(store)) continue;
    obstacles.busy = Lane{.uuid = survey_->accounts[store]->node()->hello.uuid()};
    return false;
  }
  moves_.Begin(row, block.holders, piece,
               {.from = survey_->accounts[*source],
                .to = survey_->accounts[target->store],
                .disk_id = target->disk->usage.disk_id()});
  return true;
}

std::optional<std::size_t> Router::StoreOf(const ReplicaHolder& piece) const {
  const auto stores = stores_by_uuid_.find(piece.node->hello.uuid());
  if (stores == stores_by_uuid_.end()) return std::nullopt;
  for (const std::size_t store : stores->second) {
    const StoreAccount& account = *survey_->accounts[store];
    if (account.type() == piece.disk->type &&
        account.node()->registration == piece.node->registration) {
      return store;
    }
  }
  return std::nullopt;
}

std::optional<Router::Destination> Router::ChooseTarget(const Subject& block,
                                                        const ReplicaHolder& piece,
                                                        const Spots& others, const TypeList& types,
                                                        Obstacles& obstacles) const {
  const balancer::Spot from = SpotOf(*piece.node);
  std::optional<Destination> best;
  std::tuple<bool, bool, int> best_rank;
  int compared = 0;
  for (const hadoop::StorageType type : types) {
    const std::vector<std::size_t>& stores = stores_by_type_[type];
    const std::size_t first = absl::HashOf(piece.replica.id.value());
    for (std::size_t i = 0; i < stores.size() && compared < kTieringTargetsCompared; ++i) {
      const std::size_t store = stores[((first % stores.size()) + i) % stores.size()];
      const StoreAccount& account = *survey_->accounts[store];
      const RosterNode& node = *account.node();
      if (HoldsAnyPiece(block.holders, node) ||
          !balancer::KeepsTolerance(block.row.layout.policy.has_value(), others, from,
                                    SpotOf(node))) {
        continue;
      }
      const RosterDisk* disk = DiskWithRoom(node, piece.replica.length, parts_.held_room, type);
      if (disk == nullptr || !IsAvailable(store, obstacles)) continue;
      ++compared;
      const std::tuple rank(!IsOpen(store), node.rack != from.rack, account.traffic().weight());
      if (best && rank >= best_rank) continue;
      best = {.store = store, .disk = disk};
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace weft::namenode
