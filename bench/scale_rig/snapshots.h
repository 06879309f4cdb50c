#pragma once

#include "rig.h"

namespace weft::bench {

/// Makes `files`, and then in each round times a snapshot of them, and the same changes without
/// one and with one.
Result<void> MeasureSnapshots(const ScaleRig& rig, std::uint64_t files, std::uint32_t rounds);

}  // namespace weft::bench
