#include "namenode/blocks/tiering/mover.h"

#include <algorithm>

#include "namenode/blocks/repair/repairer.h"

namespace weft::namenode {
namespace {

using PassTally = TieringPass::Tally;

constexpr int kTieringSliceBlocks = 128;
constexpr std::chrono::milliseconds kShortestTieringRest{100};
constexpr std::chrono::seconds kLongestTieringRest{5};
constexpr std::chrono::seconds kDeferredTieringRest{1};
constexpr std::uint32_t kMostTieringRestDoublings = 6;

}  // namespace

Mover::Mover(BlockParts& parts, Repairer& repairer, Findings& findings, MoveRegister& all_moves,
             const std::function<void()>& wake)
    : parts_(parts),
      repairer_(repairer),
      wake_(wake),
      moves_(parts, repairer, findings, all_moves, wake, std::bind_front(&Mover::Land, this)),
      shifts_(parts, wake, std::bind_front(&Mover::Land, this)) {}

Result<void> Mover::Offer(const std::shared_ptr<TieringPass>& pass, const BlockRow& row,
                          std::uint32_t policy_id) {
  if (row.state != BlockState::kComplete) return {};
  ASSIGN_OR_RETURN(const auto holders, parts_.holders.Of(row.id));
  const Instant now = parts_.clock.Now();
  // After a restart, not even the types of the disks are known until their nodes report.
  const auto certain = [&](const ReplicaHolder& holder) { return IsCertain(row, holder, now); };
  const bool known =
      std::ssize(holders) >= PiecesWhenWhole(row) && std::ranges::all_of(holders, certain);
  if (known && !Misfit(row, holders, parts_.policies.ById(policy_id, row.layout), now).any()) {
    return {};
  }
  pass->Update([](PassTally& tally) { ++tally.pending_blocks; });
  ++backlog_;
  std::unique_lock lock(mutex_);
  offered_.push_back({.id = row.id, .pass = pass});
  const bool first = offered_.size() == 1;
  lock.unlock();
  if (first) wake_();
  return {};
}

void Mover::TakeOffers() {
  const std::lock_guard lock(mutex_);
  std::ranges::move(offered_, std::back_inserter(ready_));
  offered_.clear();
}

bool Mover::Step() {
  if (backlog_ == 0) {
    router_.reset();
    return false;
  }
  if (!router_) router_.emplace(parts_, repairer_, moves_, shifts_);
  router_->Refresh();
  const bool copied = moves_.Step();
  const bool shifted = shifts_.Step();
  if (!repairer_.MayWork()) return copied || shifted;

  TakeOffers();
  for (const Instant now = parts_.clock.Now();
       !resting_.empty() && resting_.begin()->first <= now;) {
    ready_.push_back(std::move(resting_.extract(resting_.begin()).mapped()));
  }
  int budget = kTieringSliceBlocks;
  for (auto& [lane, queue] : queued_) budget = Serve(queue, &lane, budget);
  budget = Serve(ready_, nullptr, budget);
  std::erase_if(queued_, [](const auto& entry) { return entry.second.empty(); });
  moves_.Send();
  shifts_.Send();
  return copied || shifted || budget == 0;
}

int Mover::Serve(std::deque<Charge>& queue, const Router::Lane* lane, int budget) {
  for (; budget > 0 && !queue.empty(); --budget) {
    if (lane != nullptr && !queue.front().pass->cancelled() && !router_->IsOpen(*lane)) break;
    Charge charge = std::move(queue.front());
    queue.pop_front();
    Examine(std::move(charge));
  }
  return budget;
}

void Mover::Examine(Charge charge) {
  using Verdict = Router::Verdict;
  if (charge.pass->cancelled()) return Finish(charge);
  const BlockId id = charge.id;
  const Result<Verdict> verdict =
      under_way_.contains(id) ? Verdict{.kind = Verdict::kDeferred} : router_->Route(id);
  if (!verdict) return Retry(std::move(charge), verdict.error());
  if (verdict->kind != Verdict::kHindered) charge.hindered_since.reset();
  switch (verdict->kind) {
    case Verdict::kDone:
      return Finish(charge);
    case Verdict::kBegun:
      under_way_.emplace(id, UnderWay{.charge = std::move(charge), .pieces = verdict->pieces});
      return;
    case Verdict::kQueued:
      return queued_[verdict->lane].push_back(std::move(charge));
    case Verdict::kDeferred:
      resting_.emplace(parts_.clock.Now() + kDeferredTieringRest, std::move(charge));
      return;
    case Verdict::kHindered:
      return Hinder(std::move(charge), verdict->why);
    case Verdict::kStuck:
      return Finish(charge, &PassTally::stuck_blocks, verdict->why);
  }
}

void Mover::Hinder(Charge charge, const std::string& why) {
  const Instant now = parts_.clock.Now();
  if (!charge.hindered_since) charge.hindered_since = now;
  const Duration waited = now - *charge.hindered_since;
  if (waited >= charge.pass->terms().patience) return Finish(charge, &PassTally::stuck_blocks, why);
  resting_.emplace(
      now + std::clamp<Duration>(waited / 2, kShortestTieringRest, kLongestTieringRest),
      std::move(charge));
}

void Mover::Land(BlockId row_id, const Result<std::uint64_t>& moved) {
  const auto entry = under_way_.find(row_id);
  UnderWay& block = entry->second;
  if (moved) {
    block.charge.pass->Update([&](PassTally& tally) {
      tally.moved_bytes += *moved;
      ++tally.moved_pieces;
    });
  } else {
    block.failure = moved.error();
  }
  if (--block.pieces > 0) return;
  if (!repairer_.IsWorkingOn(row_id) && !moves_.Has(row_id)) parts_.held_room.Release(row_id);
  UnderWay ended = std::move(under_way_.extract(entry).mapped());
  if (ended.failure) return Retry(std::move(ended.charge), *ended.failure);
  // First, so that blocks are finished rather than all begun.
  ready_.push_front(std::move(ended.charge));
}

void Mover::Retry(Charge charge, const Error& failure) {
  // A block that has since been deleted or reopened needs nothing, and so has not failed.
  const auto row = parts_.catalog.FindBlock(charge.id);
  if (row && (!*row || (*row)->state != BlockState::kComplete)) return Finish(charge);
  if (charge.failures >= charge.pass->terms().retries) {
    return Finish(charge, &PassTally::failed_blocks, failure.message());
  }
  const int factor = 1 << std::min(charge.failures++, kMostTieringRestDoublings);
  resting_.emplace(parts_.clock.Now() + (kShortestTieringRest * factor), std::move(charge));
}

void Mover::Finish(const Charge& charge, std::uint64_t PassTally::* outcome,
                   const std::string& trouble) {
  --backlog_;
  charge.pass->Update([&](PassTally& tally) {
    --tally.pending_blocks;
    if (outcome == nullptr) return;
    ++(tally.*outcome);
    tally.last_trouble = trouble;
  });
}

void Mover::LookAgain() {
  if (router_) router_->LookAgain();
}

void Mover::Forget() {
  moves_.Forget();
  shifts_.Forget();
  router_.reset();
  TakeOffers();
  const auto drop = [this](const Charge& charge) {
    charge.pass->Update([](PassTally& tally) { tally.broken_off = true; });
    Finish(charge);
  };
  for (const Charge& charge : std::exchange(ready_, {})) drop(charge);
  for (const auto& [lane, queue] : std::exchange(queued_, {})) std::ranges::for_each(queue, drop);
  for (const auto& [due, charge] : std::exchange(resting_, {})) drop(charge);
  for (const auto& [id, block] : std::exchange(under_way_, {})) {
    parts_.held_room.Release(id);
    drop(block.charge);
  }
}

}  // namespace weft::namenode
