#pragma once

#include <absl/container/btree_set.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "namenode/blocks/repair/queue.h"

namespace weft::namenode {

/// Blocks whose last repair did not show at once. Each rests before it is looked at again, twice as
/// long each time. For one thread at a time.
class Setbacks {
 public:
  /// Further blocks are left to a later census.
  static constexpr std::size_t kMaxBlocks = 100'000;
  static constexpr std::chrono::seconds kFirstRest{1};
  static constexpr std::chrono::seconds kLongestRest{256};

  struct Setback {
    int count = 0;
    Urgency urgency = Urgency::kNoSpare;
    std::vector<std::string> shunned;  ///< The nodes that failed it, the latest last.
    std::optional<Instant> rests_until;
  };

  /// From `since`; without that, until ResumeAll. False if there are too many.
  bool Rest(BlockId id, Urgency urgency, std::span<const std::string> culprits,
            std::optional<Instant> since);
  /// An empty one if the block has had none.
  const Setback& Of(BlockId id) const;
  void Forget(BlockId id);

  /// Queues those whose rest is over.
  void ResumeDue(Instant now, RepairQueue& queue);
  /// Queues all, and forgets them.
  void ResumeAll(RepairQueue& queue);

 private:
  std::unordered_map<BlockId, Setback> setbacks_;
  absl::btree_set<std::pair<Instant, BlockId>> rests_;
};

}  // namespace weft::namenode
