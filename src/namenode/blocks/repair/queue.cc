#include "namenode/blocks/repair/queue.h"

namespace weft::namenode {

void RepairQueue::Add(const Entry& entry) {
  const auto [place, added] = places_.try_emplace(entry.id.value(), entry.urgency, entry.gate);
  if (!added) {
    const auto [urgency, gate] = place->second;
    if (urgency <= entry.urgency) return;
    order_.erase({.urgency = urgency, .gate = gate, .id = entry.id});
    place->second = {entry.urgency, entry.gate};
  }
  order_.insert(entry);
  if (order_.size() <= capacity_) return;
  overflowed_ = true;
  const auto last = std::prev(order_.end());
  places_.erase(last->id.value());
  order_.erase(last);
}

std::optional<RepairQueue::Entry> RepairQueue::Take(const std::optional<Entry>& previous,
                                                    absl::FunctionRef<bool(Gate)> is_open) {
  const auto first_at = [&](Urgency urgency, Gate gate) {
    return order_.lower_bound({.urgency = urgency, .gate = gate, .id = BlockId(INT64_MIN)});
  };
  auto next = previous ? first_at(previous->urgency, previous->gate) : order_.begin();
  while (next != order_.end() && next->gate != kNoGate && !is_open(next->gate)) {
    next = first_at(next->urgency, next->gate.Next());
  }
  if (next == order_.end()) return std::nullopt;
  const Entry taken = *next;
  order_.erase(next);
  places_.erase(taken.id.value());
  if (order_.empty()) places_.rehash(0);
  return taken;
}

bool RepairQueue::TakeRefillRequest() {
  return order_.size() <= capacity_ / 2 && std::exchange(overflowed_, false);
}

}  // namespace weft::namenode
