#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/registration.h"
#include "namenode/blocks/replica_table.h"
#include "namenode/blocks/roster_node.h"
#include "namenode/blocks/settings.h"

namespace weft::namenode {

inline constexpr std::size_t kMaxDataNodes = 20'000;

class HostRules;

/// The DataNodes, live and dead, that this NameNode knows. Thread-safe.
class Roster {
 public:
  Roster(ReplicaTable& table, const Clock& clock, const BlockSettings& settings);

  /// Recalls the stored nodes, as dead ones. Call it before the first Assume.
  Result<void> Load();
  /// Takes a role: a follower's epoch is zero. No disk counts as reported any more, no node as
  /// released, and DataNodes are told of a promotion.
  void Assume(const ClusterIdentity& identity);
  /// Has every DataNode register and report again.
  void EndRegistrations();
  /// Absent if `limit` passes before the first Assume.
  std::optional<ClusterIdentity> AwaitIdentity(Duration limit) const;
  std::string pool_id() const;

  /// Welcomes the node, ending the registrations of its uuid and of its address. Refuses one
  /// that the hosts files leave out.
  Result<std::shared_ptr<Registration>> Register(const proto::Hello& hello, const std::string& rack,
                                                 const std::shared_ptr<DataNodeLink>& link);

  // These do nothing unless `by` is the node's current registration.

  /// The heartbeat's disks replace the node's. They must be distinct, and of known types.
  void Heartbeat(const std::string& uuid, const Registration& by, const proto::Heartbeat& beat);
  /// `finished_in` is the epoch that a full report names, and absent when one begins.
  void NoteReport(const std::string& uuid, const Registration& by, DiskNumber disk,
                  std::optional<Epoch> finished_in);
  void Unregister(const std::string& uuid, const Registration& by);

  /// A slice of a full report has arrived.
  void NoteSlice();
  /// Whether a connected disk has yet to catch up, and reports are not at a standstill.
  bool ExpectsReports() const;

  /// Null if there is none.
  NodeRef Find(const std::string& uuid) const;
  NodeRef OwnerOf(DiskNumber disk) const;
  /// The rack of a DataNode at this address.
  std::optional<std::string> RackAt(const std::string& ip) const;
  /// In order of uuid.
  std::vector<NodeRef> All() const;
  /// A rack counts only if one of its live nodes is in service.
  TopologyCounts CountLive() const;

  // Decommission and maintenance.

  /// Brings every node in line with these rules, or if null with the present ones and the time.
  void ApplyRules(std::shared_ptr<const HostRules> rules);
  std::shared_ptr<const HostRules> rules() const;
  /// The nodes that are leaving or have been released, in order of uuid.
  std::vector<NodeRef> OutOfService() const;
  bool AnyOutOfService() const;
  /// Makes the node DECOMMISSIONED or IN_MAINTENANCE, unless its revision has changed since.
  void Release(const RosterNode& judged);
  /// A new block's targets were chosen before its edit committed, and may have left since.
  void NoteWriter(std::span<const BlockTarget> targets);

  /// The disks, since the last call, that no node has any more. Their rows are to be removed.
  std::vector<DiskNumber> TakeRetiredDisks();
  /// The latest time at which any such disk was still in service.
  Instant RetiredDiskSeenAt() const;

 private:
  static void ForgetStream(RosterNode& node);

  // These need mutex_.
  std::optional<RosterNode> CopyIfCurrent(const std::string& uuid, const Registration& by) const;
  void Publish(RosterNode node);
  void Remove(const RosterNode& node);
  void RetireDisks(const RosterNode& old, const RosterNode& successor);

  /// Brings the node's stored row up to date.
  void Store(const std::string& uuid);

  ReplicaTable& table_;
  const Clock& clock_;
  const BlockSettings& settings_;

  std::mutex storing_;  // Orders writes of nodes' rows. Taken before mutex_.

  mutable std::mutex mutex_;  // Guards all below.
  mutable std::condition_variable activated_;
  std::optional<ClusterIdentity> identity_;
  std::shared_ptr<const HostRules> rules_;
  std::map<std::string, NodeRef> nodes_;
  std::set<std::string> out_of_service_;
  std::unordered_map<DiskNumber, NodeRef> owners_;
  std::unordered_map<std::string, std::string> racks_by_ip_;
  std::vector<DiskNumber> retired_;
  Instant retired_disk_seen_at_ = Instant::min();
  DiskNumber last_disk_;
  Instant reports_stall_at_;
};

}  // namespace weft::namenode
