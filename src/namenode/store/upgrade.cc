#include "namenode/store/upgrade.h"

#include "common/bytes.h"
#include "ec/geometry.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

bool PredatesUpgrade(BlockId id, const proto::RollingUpgrade& upgrade) {
  if (!ec::IsStriped(id)) return id.value() <= upgrade.last_block_id();
  return upgrade.has_last_group_id() && id.value() <= upgrade.last_group_id();
}

}  // namespace

Result<std::optional<proto::RollingUpgrade>> FindUpgrade(const Rows& rows) {
  return rows.Find<proto::RollingUpgrade>(TableKey(Table::kUpgrade), Heat::kHot);
}

std::optional<proto::RollingUpgrade> UpgradeBegunBy(const proto::NamespaceEdit& edit) {
  const std::string key = TableKey(Table::kUpgrade);
  for (const auto& change : edit.changes()) {
    if (change.key() != key || !change.has_row()) continue;
    proto::RollingUpgrade upgrade;
    INVARIANT(upgrade.ParseFromString(change.row()), "our own row of an upgrade is malformed");
    return upgrade;
  }
  return std::nullopt;
}

Result<bool> UpgradeKeeps(const Rows& rows, BlockId id) {
  ASSIGN_OR_RETURN(const auto upgrade, FindUpgrade(rows));
  return upgrade && PredatesUpgrade(id, *upgrade);
}

Result<std::optional<std::string>> KeptBlockKey(const Rows& rows, BlockId id) {
  ASSIGN_OR_RETURN(const auto upgrade, FindUpgrade(rows));
  if (!upgrade || !PredatesUpgrade(id, *upgrade)) return std::nullopt;
  return KeptBlocksPrefix(*upgrade) + BlockKey(id);
}

std::string KeptBlocksPrefix(const proto::RollingUpgrade& upgrade) {
  std::string prefix = TableKey(Table::kUpgrade);
  AppendBigEndian(static_cast<std::uint64_t>(upgrade.started()), prefix);
  return prefix;
}

}  // namespace weft::namenode
