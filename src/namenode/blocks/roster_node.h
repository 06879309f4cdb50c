#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/clock.h"
#include "hadoop/hdfs.pb.h"
#include "namenode/blocks/registration.h"
#include "namenode/blocks/storage_policy.h"

namespace weft::namenode {

struct RosterDisk {
  DiskNumber number;
  proto::DiskUsage usage;
  hadoop::StorageType type = hadoop::DISK;
  /// It has finished a full report under the current registration and this active NameNode's
  /// epoch, and begun no other. Only then do its rows count toward a deletion.
  bool reported = false;
  /// It has finished a full report under the current registration, in any role. Until then its rows
  /// may lack what it took while it had no stream.
  bool caught_up = false;
};

/// A DataNode as of one moment.
struct RosterNode {
  proto::Hello hello;  ///< With its IP address filled in.
  std::string rack;
  std::vector<RosterDisk> disks;
  /// Of those, as of its last heartbeat; without RAM_DISK, which takes no block.
  TypeSet types;
  /// Null while it has no stream.
  std::shared_ptr<Registration> registration;
  /// When it dies unless another heartbeat comes. Absent until a stream's first.
  std::optional<Instant> live_until;
  Instant stale_from = Instant::max();
  /// When it was last heard from, or else recalled from the stored rows.
  Instant contact_at;
  /// From when its blocks are rebuilt, if it is not live.
  Instant given_up_at;
  bool stopping = false;
  std::uint32_t active_transfers = 0;
  /// In bytes a second; 0 is none.
  std::uint64_t repair_limit = 0;
  std::uint64_t balance_limit = 0;
  /// Its disks' usage takes in this many of its registration's batches of changes.
  std::uint64_t changes_in_usage = 0;
  proto::DataNodeCondition condition;
  std::int64_t heartbeat_unix_ms = 0;
  std::int64_t report_unix_ms = 0;

  // What the hosts files make of it.
  bool included = true;
  /// Only the active NameNode reaches DECOMMISSIONED and IN_MAINTENANCE.
  hadoop::DatanodeInfo::AdminState admin_state = hadoop::DatanodeInfo::NORMAL;
  std::int64_t maintenance_end_unix_ms = 0;
  std::string upgrade_domain;
  /// Changes with whatever voids a walk over the node's blocks that is under way.
  std::uint64_t revision = 0;

  bool LiveAt(Instant now) const { return live_until && now < *live_until; }
  /// Live, but late with its heartbeats.
  bool StaleAt(Instant now) const { return LiveAt(now) && now >= stale_from; }
  bool TakesWrites(Instant now) const {
    return InService() && !stopping && LiveAt(now) && now < stale_from;
  }

  bool InService() const { return admin_state == hadoop::DatanodeInfo::NORMAL; }
  /// In progress or done.
  bool Decommissioning() const {
    return admin_state == hadoop::DatanodeInfo::DECOMMISSION_INPROGRESS ||
           admin_state == hadoop::DatanodeInfo::DECOMMISSIONED;
  }
  /// Entering it or in it.
  bool InMaintenance() const { return !InService() && !Decommissioning(); }
  /// Its operator may switch it off.
  bool Released() const {
    return admin_state == hadoop::DatanodeInfo::DECOMMISSIONED ||
           admin_state == hadoop::DatanodeInfo::IN_MAINTENANCE;
  }

  /// Null if there is none.
  const RosterDisk* FindDisk(std::string_view disk_id) const;
  const RosterDisk* FindDisk(DiskNumber number) const;
};

using NodeRef = std::shared_ptr<const RosterNode>;

}  // namespace weft::namenode
