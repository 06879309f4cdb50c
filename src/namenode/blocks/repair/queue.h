#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "namenode/blocks/repair/assessor.h"

namespace weft::namenode {

/// Stands for one DataNode's capacity to take repairs, or to give for them.
using Gate = Id<struct GateTag, std::uint32_t>;

/// The blocks that wait for repair, the most urgent first. One that needs a busy DataNode waits at
/// that node's gate, where it costs nothing and holds up no other. For one thread at a time.
class RepairQueue {
 public:
  /// Always open, and served after the other gates of an urgency.
  static constexpr Gate kNoGate{UINT32_MAX - 1};

  struct Entry {
    Urgency urgency = Urgency::kNoSpare;
    Gate gate = kNoGate;
    BlockId id;

    auto operator<=>(const Entry&) const = default;
  };

  explicit RepairQueue(std::size_t capacity) : capacity_(capacity) {}

  /// A block that waits already moves only if it has become more urgent. Past the capacity, the
  /// least urgent is dropped.
  void Add(const Entry& entry);
  /// Removes the first entry at an open gate, from where `previous` was on.
  std::optional<Entry> Take(const std::optional<Entry>& previous,
                            absl::FunctionRef<bool(Gate)> is_open);

  /// Whether blocks were dropped and there is now room to find them again. True once.
  bool TakeRefillRequest();
  bool empty() const { return order_.empty(); }
  std::size_t size() const { return order_.size(); }
  void Clear() { *this = RepairQueue(capacity_); }

 private:
  std::size_t capacity_;
  absl::btree_set<Entry> order_;
  absl::flat_hash_map<std::int64_t, std::pair<Urgency, Gate>> places_;  // By block id.
  bool overflowed_ = false;
};

}  // namespace weft::namenode
