#include "namenode/store/upgrade.h"

#include "ec/geometry.h"
#include "namenode/store/keys.h"

namespace weft::namenode {

Result<std::optional<proto::RollingUpgrade>> FindUpgrade(const Rows& rows) {
  return rows.Find<proto::RollingUpgrade>(TableKey(Table::kUpgrade), Heat::kHot);
}

std::optional<proto::RollingUpgrade> UpgradeBegunBy(const proto::NamespaceEdit& edit) {
  for (const auto& change : edit.changes()) {
    if (TableOf(change.key()) != Table::kUpgrade || !change.has_row()) continue;
    proto::RollingUpgrade upgrade;
    INVARIANT(upgrade.ParseFromString(change.row()), "our own row of an upgrade is malformed");
    return upgrade;
  }
  return std::nullopt;
}

Result<bool> UpgradeKeeps(const Rows& rows, BlockId id) {
  ASSIGN_OR_RETURN(const auto upgrade, FindUpgrade(rows));
  if (!upgrade) return false;
  if (!ec::IsStriped(id)) return id.value() <= upgrade->last_block_id();
  return upgrade->has_last_group_id() && id.value() <= upgrade->last_group_id();
}

}  // namespace weft::namenode
