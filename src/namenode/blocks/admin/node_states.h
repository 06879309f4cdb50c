#pragma once

#include "common/clock.h"
#include "namenode/blocks/admin/host_rules.h"
#include "namenode/blocks/roster_node.h"

// How a DataNode moves between Hadoop's admin states.
namespace weft::namenode {

HostIdentity IdentityOf(const proto::Hello& hello);

/// Sets the node on its way out of service, or takes it back. One that is already where the rule
/// sends it stays there. Says whether anything that repair looks at has changed.
bool ApplyRule(RosterNode& node, const HostRule& rule, const Clock& clock);

/// Its blocks are safe without it.
void MarkReleased(RosterNode& node);

/// Whether they are has to be found out anew.
void WithdrawRelease(RosterNode& node);

Instant GivenUpAt(const RosterNode& node, Duration dead_interval, const Clock& clock);

}  // namespace weft::namenode
