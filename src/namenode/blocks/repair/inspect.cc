#include "namenode/blocks/repair/inspect.h"

#include <algorithm>

#include "namenode/blocks/repair/surplus.h"

namespace weft::namenode {

Result<BlockInspection> InspectBlock(const BlockParts& parts, const BlockRow& row) {
  ASSIGN_OR_RETURN(const auto holders, parts.holders.Of(row.id));
  const Instant now = parts.clock.Now();
  BlockInspection inspection;
  std::vector<const ReplicaHolder*> surplus;
  if (row.state == BlockState::kComplete) {
    const Assessment assessment = parts.assessor.Assess(row, holders);
    inspection.missing = assessment.missing;
    inspection.low_redundancy = assessment.low_redundancy;
    inspection.badly_placed = assessment.badly_placed;
    if (!assessment.missing) inspection.racks_wanted = parts.assessor.RacksWanted(row, holders);
    if (assessment.has_surplus) {
      surplus = SurplusOf(row, holders, now, parts.settings.min_replication, parts.policies);
    }
  }
  for (const ReplicaHolder& holder : holders) {
    const ReplicaVerdict verdict = JudgeReplica(row, holder.replica);
    const bool goes = holder.doomed || std::ranges::count(surplus, &holder) > 0;
    inspection.holders.push_back({.replica = holder.replica,
                                  .verdict = verdict,
                                  .index = ReplicaIndexOf(holder.replica.id),
                                  .node = DescribeDataNode(*holder.node),
                                  .disk_id = holder.disk->usage.disk_id(),
                                  .storage_type = holder.disk->type,
                                  .live = holder.live,
                                  .stale = holder.node->StaleAt(now),
                                  .reported = holder.disk->reported,
                                  .excess = goes && verdict == ReplicaVerdict::kGood});
  }
  return inspection;
}

Result<void> RequireAllReports(const BlockParts& parts, Instant opened) {
  if (!parts.leading) return Fail(Code::kStandby, "this NameNode is not the active one");
  if (parts.safe_mode.on()) return Fail(Code::kSafeMode, "the NameNode is in safe mode");
  const Instant now = parts.clock.Now();
  const auto seconds_until = [now](Instant then) {
    return std::chrono::ceil<std::chrono::seconds>(then - now).count();
  };
  // Its list of DataNodes may have been lost with the replica rows.
  if (const Instant patient_until = opened + parts.settings.dead_interval; now < patient_until) {
    return Fail(Code::kRetryLater,
                "the NameNode has only just started, and DataNodes have {} s more to register",
                seconds_until(patient_until));
  }
  for (const NodeRef& node : parts.roster.All()) {
    const std::string name = fmt::format("{}:{}", node->hello.ip(), node->hello.transfer_port());
    if (!node->LiveAt(now)) {
      // Repair gives up at once on one that is leaving or shut out, but it may only be restarting.
      const Instant until =
          std::max(node->given_up_at, node->contact_at + parts.settings.dead_interval);
      if (now >= until) continue;
      return Fail(Code::kRetryLater, "DataNode {} is away, and has {} s more to return", name,
                  seconds_until(until));
    }
    if (node->registration->rows_lag() ||
        !std::ranges::all_of(node->disks, &RosterDisk::caught_up)) {
      return Fail(Code::kRetryLater, "DataNode {} has yet to report all its blocks", name);
    }
  }
  // It may only have been unmounted, or left out of a DataNode's settings.
  if (const Instant until = parts.roster.RetiredDiskSeenAt() + parts.settings.dead_interval;
      now < until) {
    return Fail(Code::kRetryLater, "a disk has only just left service, and has {} s more to return",
                seconds_until(until));
  }
  return {};
}

}  // namespace weft::namenode
