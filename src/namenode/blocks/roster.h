#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/registration.h"
#include "namenode/blocks/replica_table.h"

namespace weft::namenode {

inline constexpr std::size_t kMaxDataNodes = 20'000;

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
  /// Null while it has no stream.
  std::shared_ptr<Registration> registration;
  /// When it dies unless another heartbeat comes. Absent until a stream's first.
  std::optional<Instant> live_until;
  std::uint32_t active_transfers = 0;
  std::int64_t heartbeat_unix_ms = 0;
  std::int64_t report_unix_ms = 0;

  bool LiveAt(Instant now) const { return live_until && now < *live_until; }
  /// Null if there is none.
  const RosterDisk* FindDisk(std::string_view disk_id) const;
  const RosterDisk* FindDisk(DiskNumber number) const;
};

using NodeRef = std::shared_ptr<const RosterNode>;

/// The DataNodes, live and dead, that this NameNode knows. Thread-safe.
class Roster {
 public:
  Roster(ReplicaTable& table, const Clock& clock, Duration heartbeat_timeout)
      : table_(table), clock_(clock), heartbeat_timeout_(heartbeat_timeout) {}

  /// Recalls the stored nodes, as dead ones. Call it before the first Assume.
  Result<void> Load();
  /// Takes a role: a follower's epoch is zero. No disk counts as reported any more, and DataNodes
  /// are told of a promotion.
  void Assume(const ClusterIdentity& identity);
  /// Has every DataNode register and report again.
  void EndRegistrations();
  /// Absent if `limit` passes before the first Assume.
  std::optional<ClusterIdentity> AwaitIdentity(Duration limit) const;
  std::string pool_id() const;

  /// Welcomes the node, ending the registrations of its uuid and of its address.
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
  TopologyCounts CountLive() const;

  /// The disks, since the last call, that no node has any more. Their rows are to be removed.
  std::vector<DiskNumber> TakeRetiredDisks();

 private:
  // These need mutex_.
  std::optional<RosterNode> CopyIfCurrent(const std::string& uuid, const Registration& by) const;
  void Publish(RosterNode node);
  void RetireDisks(const RosterNode& old, const RosterNode& successor);

  /// Brings the node's stored row up to date.
  void Store(const std::string& uuid);

  ReplicaTable& table_;
  const Clock& clock_;
  const Duration heartbeat_timeout_;

  std::mutex storing_;  // Orders writes of nodes' rows. Taken before mutex_.

  mutable std::mutex mutex_;  // Guards all below.
  mutable std::condition_variable activated_;
  std::optional<ClusterIdentity> identity_;
  std::map<std::string, NodeRef> nodes_;
  std::unordered_map<DiskNumber, NodeRef> owners_;
  std::unordered_map<std::string, std::string> racks_by_ip_;
  std::vector<DiskNumber> retired_;
  DiskNumber last_disk_;
  Instant reports_stall_at_;
};

}  // namespace weft::namenode
