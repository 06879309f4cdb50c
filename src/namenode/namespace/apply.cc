#include "namenode/namespace/apply.h"

#include <algorithm>

#include "namenode/store/upgrade.h"

namespace weft::namenode {

Result<void> ApplyEdits(std::span<const NumberedEdit* const> edits, Store& store,
                        Standing& standing, StateWatcher& watcher) {
  const auto begins_upgrade = [](const NumberedEdit* one) {
    return UpgradeBegunBy(one->edit).has_value();
  };
  while (!edits.empty()) {
    if (const auto upgrade = UpgradeBegunBy(edits.front()->edit)) watcher.BeforeUpgrade(*upgrade);
    const std::span run(edits.begin(), std::ranges::find_if(edits.subspan(1), begins_upgrade));
    const TxId last = run.back()->position.txid;
    standing.WillApply(last);
    RETURN_IF_ERROR(store.Apply(run));
    for (const NumberedEdit* applied : run) watcher.OnApplied(applied->edit);
    standing.HasApplied(last);
    edits = edits.subspan(run.size());
  }
  return {};
}

}  // namespace weft::namenode
