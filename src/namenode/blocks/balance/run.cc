#include "namenode/blocks/balance/run.h"

#include <algorithm>
#include <tuple>

#include "namenode/blocks/placement.h"
#include "namenode/blocks/repair/repairer.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::microseconds kSurveyRestPerStore{200};
// Looking at a store costs 1.
constexpr std::size_t kBalancingSliceEffort = 16'384;
constexpr std::size_t kEffortOfPiece = 256;
constexpr int kPiecesPerTurn = 32;
// Choosing among more would cost more than it gains.
constexpr int kOpenTargetsCompared = 64;

}  // namespace

Result<bool> BalancingRun::Step(bool freed) {
  now_ = parts_.clock.Now();
  wants_sweep_ = wants_sweep_ || freed;
  // Also in mid-sweep: in a large cluster, every node would look stale by the end of one.
  if (now_ >= next_survey_) TakeSurvey();
  if (!next_source_) {
    if (!std::exchange(wants_sweep_, false)) return false;
    next_source_ = 0;
  }
  const std::span<const std::size_t> sources = survey_->levels.sources();
  for (effort_ = 0; *next_source_ < sources.size(); ++effort_) {
    if (effort_ >= kBalancingSliceEffort) return true;
    RETURN_IF_ERROR(TakeTurn(sources[(*next_source_)++]));
  }
  next_source_.reset();
  return wants_sweep_;
}

void BalancingRun::TakeSurvey() {
  survey_.emplace(surveyor_.Survey());
  next_survey_ = now_ + (kSurveyRestPerStore * (std::ssize(survey_->accounts) + 1));
  wants_sweep_ = true;
  const balancer::Levels& levels = survey_->levels;
  bool any_hope = false;
  overfull_have_hope_ = false;
  for (const std::size_t source : levels.sources()) {
    if (levels.TargetsFor(source).empty() || survey_->accounts[source]->walk().exhausted())
      continue;
    any_hope = true;
    overfull_have_hope_ = overfull_have_hope_ || levels.IsOverfull(source);
  }
  left_bytes_ = levels.LeftBytes();
  state_ = Judge(any_hope);
}

proto::BalanceResponse::State BalancingRun::Judge(bool any_hope) const {
  using Response = proto::BalanceResponse;
  if (moves_.size() > 0 || !survey_->settled) return Response::WORKING;
  if (survey_->levels.LeftBytes() == 0) return Response::LEVEL;
  if (!survey_->levels.HasPairs()) return Response::NO_PAIRS;
  return any_hope || survey_->held_up ? Response::WORKING : Response::STUCK;
}

bool BalancingRun::IsOpen(std::size_t store) const {
  const StoreAccount& account = *survey_->accounts[store];
  return account.traffic().IsOpen(*account.node(), now_) && !account.traffic().Rests(now_);
}

bool BalancingRun::CanGive(std::size_t source) {
  const balancer::Levels& levels = survey_->levels;
  // While the overfull can fill the underfull, what others give would have to move twice.
  if (overfull_have_hope_ && !levels.IsOverfull(source) && !levels.LackPrevails(source)) {
    return false;
  }
  if (moves_.size() >= kMaxMoves || !IsOpen(source)) return false;
  return std::ranges::any_of(levels.TargetsFor(source), [&](std::size_t target) {
    ++effort_;
    return levels.Allows(source, target, 1) && IsOpen(target);
  });
}

Result<void> BalancingRun::TakeTurn(std::size_t source) {
  StoreAccount& account = *survey_->accounts[source];
  PieceWalk& walk = account.walk();
  for (int taken = 0; taken < kPiecesPerTurn && effort_ < kBalancingSliceEffort; ++taken) {
    if (walk.Rests(now_) || !CanGive(source)) return {};
    effort_ += kEffortOfPiece;
    ASSIGN_OR_RETURN(const std::optional<BlockId> piece, walk.Peek(*account.node()));
    if (!piece) continue;
    const Result<Attempt> attempt = TryToMove(source, *piece);
    if (attempt && *attempt == Attempt::kTargetsBusy) return {};
    walk.Pass(/*moved=*/attempt && *attempt == Attempt::kBegun);
    RETURN_IF_ERROR(attempt);
  }
  wants_sweep_ = true;
  return {};
}

Result<BalancingRun::Attempt> BalancingRun::TryToMove(std::size_t source, BlockId piece_id) {
  const BlockId row_id = RowIdOf(piece_id);
  if (moves_.Has(row_id) || repairer_.IsWorkingOn(row_id)) return Attempt::kUnfit;
  ASSIGN_OR_RETURN(const auto row, parts_.catalog.FindBlock(row_id));
  if (!row || row->state != BlockState::kComplete) return Attempt::kUnfit;
  ASSIGN_OR_RETURN(const auto holders, parts_.holders.Of(row_id));
  const std::shared_ptr<StoreAccount>& from = survey_->accounts[source];
  const auto piece = std::ranges::find_if(holders, [&](const ReplicaHolder& holder) {
    return holder.replica.id == piece_id && holder.disk->type == from->type() &&
           holder.node->registration == from->node()->registration;
  });
  if (piece == holders.end() || !row->crcs.contains(ReplicaIndexOf(piece_id))) {
    return Attempt::kUnfit;
  }
  const std::optional<Spots> others = SpotsBeside(*row, holders, *piece, nullptr, now_);
  if (!others) return Attempt::kUnfit;
  const Assessment assessment = parts_.assessor.Assess(*row, holders);
  // A badly placed block may stay so for as long as the other racks are full.
  const bool lacks = assessment.urgency && *assessment.urgency != Urgency::kPlacement;
  if (lacks || assessment.has_surplus) return Attempt::kUnfit;

  const std::optional<Destination> target =
      ChooseTarget({.source = source, .row = *row, .piece = *piece, .others = *others});
  if (!target) return Attempt::kUnfit;
  if (!target->open) return Attempt::kTargetsBusy;
  const std::shared_ptr<StoreAccount>& to = survey_->accounts[target->store];
  // It may have left since the survey, and the rack rule then knows nothing of its piece.
  const bool occupied = std::ranges::any_of(holders, [&](const ReplicaHolder& holder) {
    return holder.node->hello.uuid() == to->node()->hello.uuid();
  });
  if (occupied) return Attempt::kUnfit;
  survey_->levels.Move(source, target->store, piece->replica.length);
  state_ = proto::BalanceResponse::WORKING;
  moves_.Begin(*row, holders, *piece,
               {.from = from, .to = to, .disk_id = target->disk->usage.disk_id()});
  return Attempt::kBegun;
}

std::optional<BalancingRun::Destination> BalancingRun::ChooseTarget(const Candidate& candidate) {
  const balancer::Levels& levels = survey_->levels;
  const balancer::Spot from = SpotOf(*candidate.piece.node);
  const std::uint64_t bytes = candidate.piece.replica.length;
  const bool awaits_underfull = levels.LackPrevails(candidate.source);
  std::optional<Destination> best;
  std::tuple<bool, bool, bool, bool, int> best_rank;
  int open_targets = 0;
  for (const std::size_t target : levels.TargetsFor(candidate.source)) {
    ++effort_;
    if (!levels.Allows(candidate.source, target, bytes)) continue;
    const StoreAccount& account = *survey_->accounts[target];
    const RosterNode& node = *account.node();
    const bool open = IsOpen(target);
    if (open && ++open_targets > kOpenTargetsCompared && best) break;
    const bool level = !levels.IsUnderfull(target);
    const std::tuple rank(awaits_underfull && level, !open, level, node.rack != from.rack,
                          account.traffic().weight());
    if (best && rank >= best_rank) continue;
    if (!balancer::KeepsTolerance(candidate.row.layout.policy.has_value(), candidate.others, from,
                                  SpotOf(node))) {
      continue;
    }
    if (const RosterDisk* disk = DiskWithRoom(node, bytes, parts_.held_room, account.type())) {
      best = {.store = target, .disk = disk, .open = open};
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace weft::namenode
