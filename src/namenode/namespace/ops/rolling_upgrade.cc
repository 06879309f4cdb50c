#include "namenode/namespace/ops/rolling_upgrade.h"

#include "namenode/namespace/permissions.h"
#include "namenode/store/keys.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode::ops {

Result<proto::RollingUpgrade> PrepareUpgrade(Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(const auto earlier, FindUpgrade(edit.rows()));
  if (earlier) return *earlier;
  const proto::NamespaceCounters& counters = edit.counters();
  proto::RollingUpgrade upgrade;
  upgrade.set_started(edit.now());
  upgrade.set_last_block_id(counters.last_block_id());
  if (counters.has_last_group_id()) upgrade.set_last_group_id(counters.last_group_id());
  edit.Put(TableKey(Table::kUpgrade), upgrade);
  return upgrade;
}

Result<std::optional<proto::RollingUpgrade>> FinalizeUpgrade(Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(auto upgrade, FindUpgrade(edit.rows()));
  if (upgrade) edit.Remove(TableKey(Table::kUpgrade));
  return upgrade;
}

}  // namespace weft::namenode::ops
