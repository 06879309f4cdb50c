#pragma once

#include <optional>
#include <string>

#include "namenode/store/rows.h"
#include "weft/namespace.pb.h"

// The rows that a rolling upgrade has from its preparation until it is finalized.
namespace weft::namenode {

Result<std::optional<proto::RollingUpgrade>> FindUpgrade(const Rows& rows);

std::optional<proto::RollingUpgrade> UpgradeBegunBy(const proto::NamespaceEdit& edit);

/// Whether the block or group is older than an upgrade that may yet be rolled back. Its replicas
/// must then outlast its row, and once complete never change.
Result<bool> UpgradeKeeps(const Rows& rows, BlockId id);
/// Where such a block's row is kept for repair, once no file has it. Nothing for any other block.
Result<std::optional<std::string>> KeptBlockKey(const Rows& rows, BlockId id);
/// What all those keys start with.
std::string KeptBlocksPrefix(const proto::RollingUpgrade& upgrade);

}  // namespace weft::namenode
