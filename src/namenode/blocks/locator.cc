#include "namenode/blocks/locator.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <tuple>

#include "namenode/blocks/placement.h"
#include "wire/convert.h"

namespace weft::namenode {
namespace {

const RosterNode& NoNode() {
  static const RosterNode node = [] {
    RosterNode blank;
    blank.hello.set_uuid(kNoNodeUuid);
    blank.hello.set_ip(kNoNodeUuid);
    blank.hello.set_host_name(kNoNodeUuid);
    return blank;
  }();
  return node;
}

// Readers try the lowest first.
int ServiceRank(const RosterNode& node, Instant now) {
  switch (node.admin_state) {
    case hadoop::DatanodeInfo::NORMAL:
      return node.StaleAt(now) ? 1 : 0;
    case hadoop::DatanodeInfo::ENTERING_MAINTENANCE:
      return 2;
    case hadoop::DatanodeInfo::DECOMMISSION_INPROGRESS:
      return 3;
    case hadoop::DatanodeInfo::DECOMMISSIONED:
      return 4;
    case hadoop::DatanodeInfo::IN_MAINTENANCE:
      break;
  }
  return 5;
}

// Hadoop never offers a node in maintenance. Here that, or a replica that is being deleted, beats
// failing the read.
bool IsSpared(const ReplicaHolder& holder, const BlockRow& row,
              std::span<const ReplicaHolder> holders) {
  const auto in_maintenance = [](const ReplicaHolder& each) {
    return each.node->admin_state == hadoop::DatanodeInfo::IN_MAINTENANCE;
  };
  const auto serves = [&](const ReplicaHolder& each, ReplicaVerdict verdict) {
    return each.live && !each.doomed && verdict == ReplicaVerdict::kGood && !in_maintenance(each);
  };
  return (in_maintenance(holder) || holder.doomed) &&
         CountPieces(row, holders, serves) >= PiecesToRead(row);
}

}  // namespace

hadoop::DatanodeInfo DescribeDataNode(const RosterNode& node) {
  hadoop::DatanodeInfo info;
  hadoop::DatanodeId& id = *info.mutable_id();
  id.set_ip_addr(node.hello.ip());
  id.set_host_name(node.hello.host_name());
  id.set_datanode_uuid(node.hello.uuid());
  id.set_xfer_port(node.hello.transfer_port());
  id.set_info_port(node.hello.http_port());
  id.set_ipc_port(node.hello.ipc_port());
  info.set_location(node.rack);
  if (!node.InService()) info.set_admin_state(node.admin_state);
  if (!node.upgrade_domain.empty()) info.set_upgrade_domain(node.upgrade_domain);
  for (const RosterDisk& disk : node.disks) {
    info.set_capacity(info.capacity() + disk.usage.capacity_bytes());
    info.set_dfs_used(info.dfs_used() + disk.usage.used_bytes());
    info.set_remaining(info.remaining() + disk.usage.remaining_bytes());
    info.set_num_blocks(info.num_blocks() + static_cast<std::uint32_t>(disk.usage.replica_count()));
  }
  info.set_block_pool_used(info.dfs_used());
  info.set_non_dfs_used(info.capacity() -
                        std::min(info.capacity(), info.dfs_used() + info.remaining()));
  info.set_xceiver_count(node.active_transfers);
  info.set_last_update(node.heartbeat_unix_ms);
  info.set_last_block_report_time(node.report_unix_ms);
  return info;
}

hadoop::LocatedBlock Locator::ForWriter(const BlockRow& row, std::uint64_t offset) const {
  return Describe(row, offset, Targets(row));
}

hadoop::LocatedBlock Locator::ForPipelineUpdate(const BlockRow& row) const {
  if (!row.layout.policy) return ForWriter(row, 0);
  std::vector<Location> by_index(row.layout.policy->width());
  for (int index = 0; index < std::ssize(by_index); ++index) by_index[index].index = index;
  for (const Location& target : Targets(row)) by_index[target.index] = target;
  return Describe(row, 0, by_index);
}

Result<hadoop::LocatedBlock> Locator::ForReader(const BlockRow& row, std::uint64_t offset,
                                                const std::string& client_ip,
                                                const std::string& client_rack) const {
  ASSIGN_OR_RETURN(const auto holders, holders_.Of(row.id));
  std::vector<Location> locations;
  bool damaged = false;
  if (row.state == BlockState::kComplete) {
    for (const ReplicaHolder& holder : holders) {
      if (!holder.live || IsSpared(holder, row, holders)) continue;
      const ReplicaVerdict verdict = JudgeReplica(row, holder.replica);
      if (WorthReading(verdict)) locations.push_back(At(holder));
      damaged = damaged || ShowsDamage(verdict);
    }
  } else {
    locations = OfUnfinished(row, holders);
  }
  const Instant now = clock_.Now();
  // Hosts spread over equally near replicas, and each returns to the one that it made warm.
  std::ranges::sort(locations, {}, [&](const Location& location) {
    return std::tuple(location.accused, ServiceRank(*location.node, now), location.index,
                      DistanceTo(*location.node, client_ip, client_rack),
                      absl::HashOf(client_ip, row.id.value(), location.node->hello.uuid()));
  });
  // A replica that changes disks is on both for a moment.
  const auto twins = std::ranges::unique(locations, [](const Location& one, const Location& other) {
    return one.index == other.index && one.node->hello.uuid() == other.node->hello.uuid();
  });
  locations.erase(twins.begin(), twins.end());
  hadoop::LocatedBlock located = Describe(row, offset, locations);
  located.set_corrupt(damaged && CountGoodPieces(row, holders) < PiecesToRead(row));
  return located;
}

hadoop::LocatedBlock Locator::AtUnknownTarget(const BlockRow& row, std::uint64_t offset) const {
  const auto node = std::make_shared<RosterNode>(NoNode());
  if (!row.targets.empty()) node->hello.set_uuid(row.targets.front().node_uuid);
  // With the ports left at zero.
  node->hello.set_ip("127.0.0.1");
  node->hello.set_host_name(node->hello.ip());
  const Location location{.node = node};
  return Describe(row, offset, {&location, 1});
}

std::vector<Locator::Location> Locator::Targets(const BlockRow& row) const {
  const std::optional<EcPolicy>& policy = row.layout.policy;
  std::vector<Location> targets;
  for (int position = 0; position < std::ssize(row.targets); ++position) {
    if (policy && position >= policy->width()) break;
    const BlockTarget& target = row.targets[position];
    if (const NodeRef node = roster_.Find(target.node_uuid)) {
      targets.push_back({.node = node, .disk_id = target.disk_id, .index = policy ? position : 0});
    }
  }
  return targets;
}

std::vector<Locator::Location> Locator::OfUnfinished(const BlockRow& row,
                                                     std::span<const ReplicaHolder> holders) const {
  std::vector<Location> locations = Targets(row);
  const int indices = row.layout.policy ? row.layout.policy->width() : 1;
  for (const ReplicaHolder& holder : holders) {
    const Location reported = At(holder);
    if (holder.replica.stamp < row.stamp || reported.index >= indices) continue;
    std::erase_if(locations, [&](const Location& target) {
      return target.index == reported.index &&
             target.node->hello.uuid() == reported.node->hello.uuid();
    });
    locations.push_back(reported);
  }
  // Java takes a last block without locations to be empty, and would show a short file. Sent to
  // dead nodes, it fails instead.
  const Instant now = clock_.Now();
  const auto is_dead = [&](const Location& location) { return !location.node->LiveAt(now); };
  if (!std::ranges::all_of(locations, is_dead)) std::erase_if(locations, is_dead);
  return locations;
}

hadoop::LocatedBlock Locator::Describe(const BlockRow& row, std::uint64_t offset,
                                       std::span<const Location> locations) const {
  hadoop::LocatedBlock located;
  hadoop::ExtendedBlock& block = *located.mutable_b();
  block.set_pool_id(roster_.pool_id());
  block.set_block_id(static_cast<std::uint64_t>(row.id.value()));
  block.set_generation_stamp(row.stamp.value());
  block.set_num_bytes(row.length);
  located.set_offset(offset);
  located.set_corrupt(false);
  *located.mutable_block_token() = wire::EmptyToken();
  // The field's presence marks a group, even one without locations.
  if (row.layout.policy) located.set_block_indices("");

  for (const Location& location : locations) {
    const RosterNode& node = location.node ? *location.node : NoNode();
    const RosterDisk* disk = node.FindDisk(location.disk_id);
    *located.add_locs() = DescribeDataNode(node);
    located.add_is_cached(false);
    located.add_storage_ids(location.disk_id);
    located.add_storage_types(disk != nullptr ? disk->type : hadoop::DISK);
    if (row.layout.policy) {
      located.mutable_block_indices()->push_back(static_cast<char>(location.index));
      *located.add_block_tokens() = wire::EmptyToken();
    }
  }
  return located;
}

Locator::Location Locator::At(const ReplicaHolder& holder) {
  return {.node = holder.node,
          .disk_id = holder.disk->usage.disk_id(),
          .index = ReplicaIndexOf(holder.replica.id),
          .accused = holder.replica.accused};
}

}  // namespace weft::namenode
