#include "namenode/blocks/admin/node_states.h"

#include <algorithm>
#include <tuple>

namespace weft::namenode {

using hadoop::DatanodeInfo;

HostIdentity IdentityOf(const proto::Hello& hello) {
  return {.ip = hello.ip(), .host_name = hello.host_name(), .port = hello.transfer_port()};
}

bool ApplyRule(RosterNode& node, const HostRule& rule, const Clock& clock) {
  const auto standing = [&node] {
    return std::tuple(node.included, node.admin_state, node.maintenance_end_unix_ms);
  };
  const auto before = standing();
  node.included = rule.included;
  node.upgrade_domain = rule.upgrade_domain;
  node.maintenance_end_unix_ms = 0;
  if (rule.maintenance_end_unix_ms > clock.UnixMillis()) {
    node.maintenance_end_unix_ms = rule.maintenance_end_unix_ms;
    if (!node.InMaintenance()) node.admin_state = DatanodeInfo::ENTERING_MAINTENANCE;
  } else if (!rule.excluded) {
    node.admin_state = DatanodeInfo::NORMAL;
  } else if (!node.Decommissioning()) {
    node.admin_state = DatanodeInfo::DECOMMISSION_INPROGRESS;
  }
  if (standing() == before) return false;
  ++node.revision;
  return true;
}

void MarkReleased(RosterNode& node) {
  if (node.Decommissioning()) node.admin_state = DatanodeInfo::DECOMMISSIONED;
  if (node.InMaintenance()) node.admin_state = DatanodeInfo::IN_MAINTENANCE;
}

void WithdrawRelease(RosterNode& node) {
  if (node.Decommissioning()) node.admin_state = DatanodeInfo::DECOMMISSION_INPROGRESS;
  if (node.InMaintenance()) node.admin_state = DatanodeInfo::ENTERING_MAINTENANCE;
  ++node.revision;
}

Instant GivenUpAt(const RosterNode& node, Duration dead_interval, const Clock& clock) {
  if (!node.included || node.Decommissioning()) return node.contact_at;
  const Instant dead_at = node.contact_at + dead_interval;
  if (!node.InMaintenance()) return dead_at;
  // A maintenance without an end would overflow the clock.
  constexpr std::chrono::milliseconds kForEver = std::chrono::years(100);
  const std::chrono::milliseconds left(node.maintenance_end_unix_ms - clock.UnixMillis());
  return std::max(dead_at, clock.Now() + std::min(left, kForEver));
}

}  // namespace weft::namenode
