#pragma once

#include "common/clock.h"
#include "namenode/store/store.h"

namespace weft::namenode {

/// For a store whose later edits are lost: durably applies one edit that takes the epoch and every
/// counter past whatever those edits used. It notes the stamps that it skips, so that replicas with
/// them hold safe mode and are not taken for garbage. A new journal must start at applied().
Result<void> SkipForward(Store& store, const Clock& clock);

}  // namespace weft::namenode
