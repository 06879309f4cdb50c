#pragma once

#include <string>

#include "namenode/store/store.h"
#include "weft/config.h"

namespace weft::namenode {

/// Brings `store` to the end of the journal that `config` names, durably, while no NameNode runs.
/// Only a writer can be sure of the end, so this takes an epoch, and returns it. It fails with
/// kTimeout once nothing has come for `dfs.qjournal.start-segment.timeout.ms`. A failure leaves the
/// store at a committed edit.
Result<Epoch> ReplayToEnd(const Config& config, const std::string& cluster_id, Store& store);

}  // namespace weft::namenode
