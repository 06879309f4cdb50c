#pragma once

#include <optional>

#include "namenode/store/rows.h"
#include "weft/namespace.pb.h"

// The row that a rolling upgrade has from its preparation until it is finalized.
namespace weft::namenode {

Result<std::optional<proto::RollingUpgrade>> FindUpgrade(const Rows& rows);

std::optional<proto::RollingUpgrade> UpgradeBegunBy(const proto::NamespaceEdit& edit);

/// Whether the block or group is older than an upgrade that may yet be rolled back. Its replicas
/// must then outlast its row, and once complete never change.
Result<bool> UpgradeKeeps(const Rows& rows, BlockId id);

}  // namespace weft::namenode
