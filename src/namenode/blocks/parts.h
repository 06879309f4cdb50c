#pragma once

#include <atomic>
#include <memory>

#include "namenode/blocks/block_policies.h"
#include "namenode/blocks/held_room.h"
#include "namenode/blocks/holders.h"
#include "namenode/blocks/locator.h"
#include "namenode/blocks/parked_calls.h"
#include "namenode/blocks/racks.h"
#include "namenode/blocks/reclaimer.h"
#include "namenode/blocks/repair/assessor.h"
#include "namenode/blocks/replica_table.h"
#include "namenode/blocks/roster.h"
#include "namenode/blocks/safe_mode.h"
#include "namenode/blocks/settings.h"

namespace weft::namenode {

/// The state that the namespace's calls, DataNodes' sessions and background work share. Each part
/// uses only those above it.
struct BlockParts {
  const BlockSettings settings;
  const BlockCatalog& catalog;
  const Clock& clock;
  const std::unique_ptr<RackMap> racks;
  const std::unique_ptr<ReplicaTable> table;

  /// Whether this is the active NameNode.
  std::atomic<bool> leading = false;
  Roster roster{*table, clock, settings};
  Holders holders{*table, roster, clock, settings.min_replication};
  Assessor assessor{settings, roster, holders, clock};
  BlockPolicies policies{catalog, settings.default_storage_policy_id};
  Locator locator{roster, holders, clock};
  HeldRoom held_room{clock};
  SafeMode safe_mode{settings, catalog, clock};
  Reclaimer reclaimer{catalog, policies, roster, holders, assessor, safe_mode, clock};
  ParkedCalls parked{holders, clock};
};

}  // namespace weft::namenode
