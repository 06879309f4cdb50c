#include "namenode/namespace/apply.h"

#include <algorithm>

#include "namenode/namespace/inotify/event_rows.h"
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
    ASSIGN_OR_RETURN(const NumberedEdit events,
                     EventRowOf(run, store, watcher.edits_with_events()));
    std::vector together(run.begin(), run.end());
    together.push_back(&events);
    standing.WillApply(last);
    RETURN_IF_ERROR(store.Apply(together));
    for (const NumberedEdit* applied : run) watcher.OnApplied(applied->edit);
    standing.HasApplied(last);
    edits = edits.subspan(run.size());
  }
  return {};
}

}  // namespace weft::namenode
