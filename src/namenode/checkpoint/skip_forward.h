#pragma once

#include "common/clock.h"
#include "namenode/store/store.h"

namespace weft::namenode {

/// What becomes of the replicas that the lost edits made.
enum class LaterReplicas : std::uint8_t { kHoldSafeMode, kAreGarbage };

/// For a store whose later edits are lost: durably applies one edit that takes the epoch and every
/// counter past whatever those edits used. A new journal must start at applied().
Result<void> SkipForward(Store& store, const Clock& clock,
                         LaterReplicas later = LaterReplicas::kHoldSafeMode);

/// The epoch to which SkipForward takes a store in `last` at that time.
Epoch EpochAfterSkip(Epoch last, std::uint64_t unix_ms);

}  // namespace weft::namenode
