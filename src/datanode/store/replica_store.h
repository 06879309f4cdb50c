#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/disk.h"
#include "datanode/store/replica.h"
#include "weft/config.h"

namespace weft::datanode {

struct NewReplica {
  ReplicaName name;
  ec::ChecksumSpec checksum{};
  /// The disk to prefer. If it is unknown or full, the disks with room take turns.
  std::string disk_id{};
  /// The most that the writer expects to send; disks with that much room are preferred.
  std::uint64_t size_hint = 0;
  Interrupt interrupt{};
};

/// A pipeline's request to carry on with a replica.
struct Reopening {
  /// With the stamp that the writer last knew; the replica's must be no older.
  ReplicaName name;
  /// No older than the replica's.
  GenerationStamp new_stamp;
  /// The replica must hold at least this much: what the writer has seen acknowledged.
  std::uint64_t min_length = 0;
  Interrupt interrupt{};
};

/// All the replicas of one DataNode, on all its disks; a block is on at most one. Thread-safe, and
/// a slow disk delays only the calls that use it. Writers must be destroyed before the store.
class ReplicaStore {
 public:
  /// Locks the directories of `dfs.datanode.data.dir`, formats the new ones and recovers the
  /// replicas that were being written. A directory of another DataNode, of another cluster or of
  /// Apache HDFS is refused, and nothing is changed. `disk` must outlive the store.
  static Result<std::unique_ptr<ReplicaStore>> Open(const Config& config, Disk& disk);

  virtual ~ReplicaStore() = default;

  virtual const std::string& uuid() const = 0;
  /// Empty until the first Join.
  virtual std::string cluster_id() const = 0;
  /// Durably joins a cluster the first time; ever after, refuses any other.
  virtual Result<void> Join(const std::string& cluster_id) = 0;
  /// Durably raises the pool's highest epoch; kStandby if `epoch` is below it.
  virtual Result<void> AcceptEpoch(const std::string& pool, Epoch epoch) = 0;

  /// Replaces the listener, and waits for calls to the old one. It may be empty.
  virtual void SetListener(ChangeListener listener) = 0;

  /// An empty replica. One under an older stamp is replaced if it was never finalized; any other
  /// gives kAlreadyExists. kNoSpace if no disk has room.
  virtual Result<std::unique_ptr<ReplicaWriter>> Create(NewReplica request) = 0;

  /// Streaming recovery: fences the replica's writer and keeps all that it stored, under a new
  /// stamp that is durable on return. A finalized replica is opened again, under a newer stamp
  /// only.
  virtual Result<std::unique_ptr<ReplicaWriter>> Reopen(Reopening request) = 0;

  /// Close recovery: Reopen and Finalize, for a replica of exactly `min_length` bytes.
  virtual Result<ReplicaInfo> RecoverClose(Reopening request) = 0;

  /// kReplicaNotFound unless the replica is here under `name.stamp` or a newer one.
  virtual Result<std::unique_ptr<ReplicaReader>> Read(const ReplicaName& name) = 0;

  /// Deletes replicas from a disk, fencing their writers. Each is answered through the listener:
  /// as deleted, also if it was not there, or as it stands if its stamp is newer than the one
  /// named. The deletions share one sync and are durable on return.
  virtual Result<void> Delete(const std::string& disk_id,
                              const std::vector<ReplicaName>& names) = 0;

  /// Up to `limit` of a disk's replicas with ids above `after`, in rising signed order. Fewer than
  /// `limit` means that there are no more.
  virtual Result<std::vector<ReplicaInfo>> List(const std::string& disk_id, const std::string& pool,
                                                std::optional<BlockId> after,
                                                std::size_t limit) = 0;

  /// Of a disk's replicas, up to `at_most`.
  virtual Result<std::optional<BlockId>> HighestId(const std::string& disk_id,
                                                   const std::string& pool, BlockId at_most) = 0;

  /// Of every disk, in the order configured. Never waits for a disk's writers.
  virtual std::vector<DiskUsage> Usage() = 0;
};

}  // namespace weft::datanode
