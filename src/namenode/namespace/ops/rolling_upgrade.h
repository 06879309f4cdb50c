#pragma once

#include <optional>

#include "namenode/namespace/edit.h"

namespace weft::namenode::ops {

/// Returns the upgrade, which may have been prepared before.
Result<proto::RollingUpgrade> PrepareUpgrade(Edit& edit);
/// Returns the upgrade that it has ended, if there was one.
Result<std::optional<proto::RollingUpgrade>> FinalizeUpgrade(Edit& edit);

}  // namespace weft::namenode::ops
