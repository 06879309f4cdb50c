#pragma once

#include <optional>

#include "hadoop/client_namenode.pb.h"
#include "namenode/namespace/edit.h"
#include "weft/copied_block.pb.h"

namespace weft::namenode::ops {

/// Returns the upgrade, which may have been prepared before.
Result<proto::RollingUpgrade> PrepareUpgrade(Edit& edit);
/// Returns the upgrade that it has ended, if there was one.
Result<std::optional<proto::RollingUpgrade>> FinalizeUpgrade(Edit& edit);

Result<hadoop::BoolResponse> IsCopy(const proto::IsCopyRequest& request, View& view);

}  // namespace weft::namenode::ops
