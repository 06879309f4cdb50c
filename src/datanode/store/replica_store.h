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

struct DiskStatus;

class MoveBatch;

struct NewReplica {
  ReplicaName name;
  ec::ChecksumSpec checksum{};
  /// The disk to prefer. If it is unknown or full, the disks of its type with room take turns.
  std::string disk_id{};
  /// Says what type that is if the disk is unknown. Any will do if this DataNode has no such disk.
  std::string storage_type{};
  /// The most that the writer expects to send; disks with that much room are preferred.
  std::uint64_t size_hint = 0;
  Interrupt interrupt{};
  /// A copy that must not count until it is whole. It is neither reported nor readable before
  /// Finalize or Reveal, and is gone if its writer or the process ends first. Those two atomically
  /// replace a replica of that id under an older or the same stamp, on any disk. They give
  /// kAlreadyExists for one under a newer stamp, or one that an append has made longer meanwhile.
  bool temporary = false;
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
  /// For append: the replica must be finalized and hold exactly `min_length` bytes, and `new_stamp`
  /// may be the one that it has.
  bool exact_length = false;
};

/// A replica that no writer can change any more.
struct FencedReplica {
  std::string disk_id;
  ReplicaInfo replica;
  /// A restart or a failed sync may have cost it bytes that were flushed but not synced.
  bool survived_restart = false;
};

/// All the replicas of one DataNode, on all its disks. A block is on one disk, except for a while
/// after a disk has returned with a second replica. Thread-safe. A slow disk delays only the calls
/// for its own replicas: the others give it up after about two seconds, and from then on at once.
class ReplicaStore {
 public:
  /// Locks the directories of `dfs.datanode.data.dir`, formats the new ones and recovers the
  /// replicas that were being written. A directory of another DataNode, of another cluster or of
  /// Apache HDFS is refused, and nothing is changed. One that is broken is left out, as far as
  /// `dfs.datanode.failed.volumes.tolerated` allows. `disk` must outlive the store, its writers,
  /// and any call that hangs in it.
  static Result<std::unique_ptr<ReplicaStore>> Open(const Config& config, Disk& disk);

  /// Does not wait for a disk that hangs.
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
  /// Likewise.
  virtual void SetDiskListener(DiskListener listener) = 0;

  /// Takes a new value of `dfs.datanode.data.dir`: adds the new directories, tries the failed ones
  /// again, and removes those that are no longer named, after a wait for their writers. A value
  /// that is refused changes nothing. A directory that is broken is named in the error, and the
  /// rest takes effect.
  virtual Result<void> SetDirectories(const std::string& directories) = 0;

  /// An empty replica. One under an older stamp is replaced if it was never finalized; any other
  /// gives kAlreadyExists. kNoSpace if no disk has room.
  virtual Result<std::unique_ptr<ReplicaWriter>> Create(NewReplica request) = 0;

  /// Streaming recovery: fences the replica's writer and keeps all that it stored, under a new
  /// stamp that is durable on return. A finalized replica is opened again, under a newer stamp
  /// only, unless for an append. The bytes that it was closed with survive any crash.
  virtual Result<std::unique_ptr<ReplicaWriter>> Reopen(Reopening request) = 0;

  /// Close recovery: Reopen and Finalize, for a replica of exactly `min_length` bytes.
  virtual Result<ReplicaInfo> RecoverClose(Reopening request) = 0;

  /// Block recovery's first round: stops the replica's writer and, for ten minutes, bars Create,
  /// Reopen and Fence under a stamp below `recovery`, whether or not the replica is here. Nothing
  /// if it is not, or is older than `name.stamp`. May be repeated.
  virtual Result<std::optional<FencedReplica>> Fence(const ReplicaName& name,
                                                     GenerationStamp recovery) = 0;

  /// Its second round: cuts the replica to `length` and finalizes it under `name.stamp`, which must
  /// be the `recovery` of its latest Fence. Durable on return, and atomic under a crash. kChecksum
  /// if the chunk to be cut, or the checksums, are damaged; with OnDamage::kKeep it is then cut all
  /// the same, under CRCs that still show the damage. May be repeated.
  virtual Result<ReplicaInfo> Settle(const ReplicaName& name, std::uint64_t length,
                                     OnDamage on_damage = OnDamage::kRefuse) = 0;

  /// kReplicaNotFound unless the replica is here under `name.stamp` or a newer one.
  virtual Result<std::unique_ptr<ReplicaReader>> Read(const ReplicaName& name) = 0;
  /// The id of the disk from which Read would take the replica, even if its files are gone.
  virtual Result<std::string> DiskOf(const ReplicaName& name) = 0;

  /// Deletes replicas from a disk, fencing their writers. Each is answered through the listener:
  /// as deleted, also if it was not there, or as it stands if its stamp is newer than the one
  /// named. The deletions share one sync and are durable on return.
  virtual Result<void> Delete(const std::string& disk_id,
                              const std::vector<ReplicaName>& names) = 0;

  /// For taking replicas from one disk to another; it must not outlive the store. kNotFound if
  /// either is not in service.
  virtual Result<std::shared_ptr<MoveBatch>> BeginMove(const std::string& from_disk_id,
                                                       const std::string& to_disk_id) = 0;

  /// Up to `limit` of a disk's replicas with ids above `after`, in rising signed order. Fewer than
  /// `limit` means that there are no more. kRetryLater if the disk stalls, here and below;
  /// kNotFound if it is not in service.
  virtual Result<std::vector<ReplicaInfo>> List(const std::string& disk_id, const std::string& pool,
                                                std::optional<BlockId> after,
                                                std::size_t limit) = 0;

  /// Of a disk's replicas, up to `at_most`.
  virtual Result<std::optional<BlockId>> HighestId(const std::string& disk_id,
                                                   const std::string& pool, BlockId at_most) = 0;

  /// Of every disk in service, in the order configured. A disk that stalls shows its last figures.
  virtual std::vector<DiskUsage> Usage() = 0;
  /// Of those disks and then the failed ones, as last measured; see disk_status.h. Never waits.
  virtual std::vector<DiskStatus> Statuses() const = 0;
};

}  // namespace weft::datanode
