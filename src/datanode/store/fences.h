#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>

#include "common/clock.h"
#include "datanode/store/records.h"

namespace weft::datanode {

/// The recoveries that have fenced blocks lately. One that is forgotten can no longer settle, so
/// forgetting is safe. Thread-safe; the caller holds the block's lock.
class Fences {
 public:
  /// A recovery that was dropped must not bar an append under the old stamp for ever.
  static constexpr std::chrono::minutes kLifetime{10};
  static constexpr std::size_t kMaxFences = 16'384;

  explicit Fences(const Clock& clock) : clock_(clock) {}

  /// Fails if a later recovery has fenced the block.
  Result<void> Raise(const ReplicaName& name, GenerationStamp recovery);
  /// Fails if a recovery bars writing the block under `stamp`.
  Result<void> Admit(const BlockKey& block, GenerationStamp stamp);
  /// The stamp by which `recovery` named the block, if that is its latest fence.
  Result<GenerationStamp> StampFencedBy(const BlockKey& block, GenerationStamp recovery);

 private:
  struct Fence {
    GenerationStamp stamp;
    GenerationStamp recovery;
    Instant raised;
  };

  Result<void> AdmitLocked(const BlockKey& block, GenerationStamp stamp);

  const Clock& clock_;
  std::mutex mutex_;  // Guards all below.
  std::map<BlockKey, Fence> fences_;
  std::deque<std::pair<BlockKey, Instant>> by_age_;
};

}  // namespace weft::datanode
