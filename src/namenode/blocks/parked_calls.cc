#include "namenode/blocks/parked_calls.h"

#include <algorithm>

namespace weft::namenode {

void ParkedCalls::Park(const BlockRow& row, Duration limit, std::function<void()> wake) {
  const auto call = std::make_shared<Call>(
      Call{.row = row, .deadline = clock_.Now() + limit, .wake = std::move(wake)});
  std::unique_lock lock(mutex_);
  const bool has_room = calls_.size() < kMaxParkedCalls;
  if (has_room) calls_.emplace(row.id, call);
  lock.unlock();
  // Checking only once the call is listed leaves no moment in which a report is missed.
  if (has_room) {
    Check(call);
  } else {
    call->wake();
  }
}

void ParkedCalls::Recheck(std::span<const BlockId> row_ids) {
  std::vector<CallRef> affected;
  {
    const std::lock_guard lock(mutex_);
    for (const BlockId id : row_ids) {
      const auto [first, last] = calls_.equal_range(id);
      for (auto entry = first; entry != last; ++entry) affected.push_back(entry->second);
    }
  }
  for (const CallRef& call : affected) Check(call);
}

void ParkedCalls::RecheckBetween(BlockId first_row, BlockId last_row) {
  std::vector<CallRef> affected;
  {
    const std::lock_guard lock(mutex_);
    auto entry = calls_.lower_bound(first_row);
    for (; entry != calls_.end() && entry->first <= last_row; ++entry) {
      affected.push_back(entry->second);
    }
  }
  for (const CallRef& call : affected) Check(call);
}

void ParkedCalls::WakeDueAt(Instant now) {
  std::vector<CallRef> overdue;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(calls_, [&](const auto& entry) {
      if (now < entry.second->deadline) return false;
      overdue.push_back(entry.second);
      return true;
    });
  }
  for (const CallRef& call : overdue) call->wake();
}

void ParkedCalls::Check(const CallRef& call) {
  // A call that is woken by an error meets it again, and reports it.
  const Result<BlockReports> reports = holders_.Reports(call->row);
  if (reports && !reports->sufficient) return;

  std::unique_lock lock(mutex_);
  if (reports && !reports->settled) {
    call->deadline = std::min<Instant>(call->deadline, clock_.Now() + kReportGrace);
    return;
  }
  const auto [first, last] = calls_.equal_range(call->row.id);
  const auto entry =
      std::find_if(first, last, [&](const auto& each) { return each.second == call; });
  if (entry == last) return;
  calls_.erase(entry);
  lock.unlock();
  call->wake();
}

}  // namespace weft::namenode
