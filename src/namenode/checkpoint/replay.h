#pragma once

#include <string>

#include "namenode/store/store.h"
#include "weft/config.h"

namespace weft::namenode {

/// Brings `store` to the end of the journal that `config` names, durably, while no NameNode runs.
/// Only a writer can be sure of the end, so this takes an epoch, and returns it. It fails with
/// kTimeout once nothing has come for `dfs.qjournal.start-segment.timeout.ms`, or with kStandby if
/// that is because another NameNode holds the lease. A failure leaves the store at a committed
/// edit. `owner` is the namespace's JournalOwner.
Result<Epoch> ReplayToEnd(const Config& config, const std::string& owner, Store& store);

}  // namespace weft::namenode
