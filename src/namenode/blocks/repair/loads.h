#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "namenode/blocks/repair/queue.h"

namespace weft::namenode {

/// How much repair each DataNode has in hand, as a target and as a source. It is given enough to
/// keep its workers busy while results travel, and no more, so that urgent blocks do not queue
/// behind others there. For one thread at a time.
class Loads {
 public:
  enum class Role : std::uint8_t { kTarget, kSource };

  /// In MiB: eight pieces of 128 MiB or more, or 256 small ones.
  static constexpr int kWindow = 1024;
  static constexpr int kLeastWeight = 4;
  static constexpr int kMostWeight = 128;

  static int WeightOf(std::uint64_t piece_bytes) {
    return static_cast<int>(
        std::clamp<std::uint64_t>(piece_bytes / kMiB, kLeastWeight, kMostWeight));
  }

  Gate GateOf(const RosterNode& node, Role role) {
    const auto [entry, added] = first_gates_.try_emplace(node.hello.uuid(), weights_.size());
    if (added) weights_.resize(weights_.size() + 2);
    return Gate(entry->second + static_cast<std::uint32_t>(role));
  }

  bool IsOpen(Gate gate) const { return weights_[gate.value()] < kWindow; }

  bool IsIdle(const RosterNode& node) const {
    const auto first = first_gates_.find(node.hello.uuid());
    return first == first_gates_.end() ||
           weights_[first->second] + weights_[first->second + 1] == 0;
  }

  /// For choosing between nodes: one at an open gate first. Clients' transfers count too.
  int Rank(const RosterNode& node, Role role) {
    const Gate gate = GateOf(node, role);
    const int transfers = static_cast<int>(std::min<std::uint32_t>(node.active_transfers, kWindow));
    return weights_[gate.value()] + transfers + (IsOpen(gate) ? 0 : kWindow);
  }

  /// A negative weight takes it back.
  void Charge(std::span<const Gate> gates, int weight) {
    for (const Gate gate : gates) weights_[gate.value()] += weight;
  }

 private:
  absl::flat_hash_map<std::string, std::uint32_t> first_gates_;  // By uuid.
  std::vector<int> weights_;                                     // By gate.
};

}  // namespace weft::namenode
