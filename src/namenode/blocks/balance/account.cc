#include "namenode/blocks/balance/account.h"

#include <algorithm>

#include "namenode/blocks/repair/loads.h"

namespace weft::namenode {
namespace {

using MoveSeconds = std::chrono::duration<double>;

// Moves are given out this far ahead of a bandwidth limit, which bridges the upkeep's ticks.
constexpr MoveSeconds kMoveLead{0.25};
constexpr int kMaxAwaitedDeletions = 2048;
constexpr std::chrono::seconds kFirstMoveRest{1};
constexpr int kMostMoveRestDoublings = 5;
// A pack gives its space back some time after a replica has left it. Were that taken for other
// programs' data meanwhile, the source would be drained further.
constexpr std::chrono::minutes kForeignBytesStandFor{1};

}  // namespace

double MoveTraffic::OwedBytes(const RosterNode& node, Instant now) const {
  if (node.balance_limit == 0) return 0;
  const double paid = static_cast<double>(node.balance_limit) * MoveSeconds(now - owed_at_).count();
  return std::max(owed_bytes_ - paid, 0.0);
}

bool MoveTraffic::IsOpen(const RosterNode& node, Instant now) const {
  return copies_ < most_copies_ && weight_ < Loads::kWindow &&
         awaited_deletions_ < kMaxAwaitedDeletions &&
         OwedBytes(node, now) <= static_cast<double>(node.balance_limit) * kMoveLead.count();
}

void MoveTraffic::BeginCopy(const RosterNode& node, std::uint64_t bytes, Instant now) {
  ++copies_;
  weight_ += Loads::WeightOf(bytes);
  owed_bytes_ = OwedBytes(node, now) + static_cast<double>(bytes);
  owed_at_ = now;
}

void MoveTraffic::EndCopy(std::uint64_t bytes) {
  --copies_;
  weight_ -= Loads::WeightOf(bytes);
}

void MoveTraffic::NoteFailure(Instant now) {
  if (Rests(now)) return;  // Moves that were under way together fail together.
  rests_until_ = now + (kFirstMoveRest * (1 << failures_));
  failures_ = std::min(failures_ + 1, kMostMoveRestDoublings);
}

balancer::Store StoreAccount::Read(NodeRef node, bool by_block_pool, Instant now) {
  const bool same_stream = node_ && node_->registration == node->registration;
  node_ = std::move(node);
  if (coming_bytes_ != 0 || going_bytes_ != 0) foreign_stands_until_ = now + kForeignBytesStandFor;
  while (AwaitsHeartbeat() &&
         (!same_stream || unshown_.front().changes <= node_->changes_in_usage)) {
    PromisesLike(unshown_.front().bytes) -= unshown_.front().bytes;
    unshown_.pop_front();
  }

  std::uint64_t capacity = 0;
  std::uint64_t replicas = 0;
  std::uint64_t remaining = 0;
  for (const RosterDisk& disk : node_->disks) {
    if (disk.type != type_) continue;
    capacity += disk.usage.capacity_bytes();
    replicas += disk.usage.used_bytes();
    remaining += disk.usage.remaining_bytes();
  }
  if (std::exchange(capacity_bytes_, capacity) != capacity || now >= foreign_stands_until_) {
    foreign_bytes_ = static_cast<std::int64_t>(capacity - std::min(capacity, replicas + remaining));
  }
  const auto shown = static_cast<std::int64_t>(replicas);
  expected_bytes_ = std::clamp(expected_bytes_, std::max<std::int64_t>(shown + going_bytes_, 0),
                               shown + coming_bytes_);
  const std::uint64_t own = expected_bytes_;
  return {.type = type_,
          .capacity_bytes = by_block_pool ? capacity - foreign_bytes_ : capacity,
          .used_bytes = by_block_pool ? own : own + foreign_bytes_};
}

void StoreAccount::Promise(std::int64_t bytes) {
  expected_bytes_ += bytes;
  PromisesLike(bytes) += bytes;
}

void StoreAccount::Withdraw(std::int64_t bytes) {
  expected_bytes_ -= bytes;
  PromisesLike(bytes) -= bytes;
}

void StoreAccount::Fulfil(std::int64_t bytes) {
  unshown_.push_back(
      {.changes = node_->registration ? node_->registration->changes() : 0, .bytes = bytes});
}

}  // namespace weft::namenode
