#include "datanode/transfer/loans.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "common/host.h"
#include "wire/poll.h"

namespace weft::datanode {
namespace {

/// A client that cannot guess another's id cannot release its slots.
std::int64_t RandomIdHalf() {
  std::int64_t half = 0;
  std::memcpy(&half, RandomBytes(sizeof half).data(), sizeof half);
  return half;
}

}  // namespace

Result<Loans::NewSegment> Loans::OpenSegment(Fd connection) {
  static constexpr std::array<std::uint8_t, wire::SlotSegment::kBytes> kEmpty{};
  NewSegment made{.id = {RandomIdHalf(), RandomIdHalf()}};
  ASSIGN_OR_RETURN(made.memory, wire::MakeSealedFile(kEmpty, /*writable=*/true));
  ASSIGN_OR_RETURN(wire::SlotSegment slots, wire::SlotSegment::Map(made.memory.get()));
  const std::scoped_lock lock(mutex_);
  if (segments_.size() >= kMaxSegments) {
    return Fail(Code::kRetryLater, "the DataNode is at its limit of {} segments", kMaxSegments);
  }
  segments_.emplace(made.id, Segment{std::move(slots), std::move(connection)});
  if (!watcher_)
    watcher_.emplace("loans", std::chrono::seconds(1), [this] { DropAbandonedSegments(); });
  return made;
}

Result<void> Loans::Register(const Slot& slot, BlockId block) {
  const std::scoped_lock lock(mutex_);
  if (!segments_.contains(slot.segment)) return Fail(Code::kInvalidArgument, "no such segment");
  if (slot.index < 0 || slot.index >= wire::SlotSegment::kSlots) {
    return Fail(Code::kInvalidArgument, "a segment has no slot {}", slot.index);
  }
  // A client whose request failed half-way uses the slot again without releasing it.
  End(slot);
  loans_.emplace(slot, Loan{block});
  by_block_.emplace(block, slot);
  return {};
}

Result<void> Loans::ChargeCopy(const Slot& slot, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto loan = loans_.find(slot);
  if (loan == loans_.end()) return Fail(Code::kInvalidArgument, "the slot has been released");
  if (copied_bytes_ + bytes > kMaxCopiedBytes) {
    return Fail(Code::kRetryLater, "readers hold the limit of {} MiB of small replicas",
                kMaxCopiedBytes / kMiB);
  }
  loan->second.copied_bytes += bytes;
  copied_bytes_ += bytes;
  return {};
}

Result<void> Loans::Release(const Slot& slot) {
  const std::scoped_lock lock(mutex_);
  if (End(slot)) return {};
  return Fail(Code::kInvalidArgument, "slot {} of that segment is not in use", slot.index);
}

void Loans::Revoke(BlockId block) {
  const std::scoped_lock lock(mutex_);
  for (auto [at, end] = by_block_.equal_range(block); at != end; ++at) {
    segments_.at(at->second.segment).slots.Invalidate(at->second.index);
  }
}

void Loans::RevokeAll() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [slot, loan] : loans_) segments_.at(slot.segment).slots.Invalidate(slot.index);
}

bool Loans::End(const Slot& slot) {
  const auto loan = loans_.find(slot);
  if (loan == loans_.end()) return false;
  const auto [first, end] = by_block_.equal_range(loan->second.block);
  by_block_.erase(
      std::find_if(first, end, [&](const auto& entry) { return entry.second == slot; }));
  copied_bytes_ -= loan->second.copied_bytes;
  loans_.erase(loan);
  return true;
}

void Loans::DropAbandonedSegments() {
  const std::scoped_lock lock(mutex_);
  std::vector<pollfd> watched;
  watched.reserve(segments_.size());
  for (const auto& [id, segment] : segments_) {
    watched.push_back({.fd = segment.connection.get(), .events = POLLIN});
  }
  wire::PollAny(watched, Duration::zero());
  auto segment = segments_.begin();
  for (const pollfd& connection : watched) {
    const auto current = segment++;
    if (connection.revents == 0) continue;
    for (int index = 0; index < wire::SlotSegment::kSlots; ++index) {
      if (End({current->first, index})) current->second.slots.Invalidate(index);
    }
    segments_.erase(current);
  }
}

}  // namespace weft::datanode
