#pragma once

#include <condition_variable>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "datanode/store/open_readers.h"
#include "datanode/store/open_replica.h"
#include "datanode/store/reclaimer.h"
#include "datanode/store/replica_store.h"

namespace weft::datanode {

class VolumeWriter;

/// What the disks of a DataNode share.
struct VolumeCommons {
  BlockLocks locks;
  const std::shared_ptr<OpenReaders> readers = std::make_shared<OpenReaders>();
  /// Guards the listeners, and is held alone while a disk enters or leaves service.
  std::shared_mutex listener_mutex;
  ChangeListener listener;
  DiskListener disk_listener;
};

/// The replicas on one disk. Thread-safe. Where a method takes one block, the caller holds its
/// lock. Whoever uses a volume shares in it, since a call that hangs can outlast the store.
class Volume : public std::enable_shared_from_this<Volume> {
 public:
  struct Settings {
    std::string disk_id;
    std::string storage_type;
    /// On the directory.
    std::shared_ptr<File> lock;
  };

  /// A replica as Find saw it.
  struct Found {
    std::shared_ptr<Volume> volume;
    BlockKey block;
    /// Of one being written, only the stamp and content, as they stand in memory.
    ReplicaRow row;
    /// Null if it is finalized.
    std::shared_ptr<OpenReplica> open;
  };

  /// Whether another disk has the replicas that are deleted. A row that outlived its files would
  /// then hide them from readers.
  enum class Successor : std::uint8_t { kNone, kOnAnotherDisk };

  /// Recovers the replicas that were being written. Once its last user has let go, the volume
  /// closes on a thread of its own.
  static Result<std::shared_ptr<Volume>> Open(Settings settings, std::unique_ptr<DiskParts> parts,
                                              std::shared_ptr<VolumeCommons> commons);
  Volume(Settings settings, std::unique_ptr<DiskParts> parts,
         std::shared_ptr<VolumeCommons> commons);

  const std::string& disk_id() const { return settings_.disk_id; }
  const std::string& storage_type() const { return settings_.storage_type; }
  const std::shared_ptr<DiskHealth>& health() const { return parts_->disk->health(); }
  const SpaceBudget& space() const { return parts_->space; }
  /// Ready once the directory is free again.
  const std::shared_future<void>& closed() const { return closed_; }
  /// Never waits.
  DiskUsage Usage() const;
  Result<void> Probe();

  Result<std::optional<Found>> Find(const BlockKey& block);
  /// Fails if the answer would take a read from the device.
  Result<std::optional<Found>> FindInMemory(const BlockKey& block);

  /// As in ReplicaStore, which has checked the stamps.
  Result<std::unique_ptr<VolumeWriter>> Create(NewReplica request);
  Result<std::unique_ptr<VolumeWriter>> Reopen(const Found& found, Reopening request);
  Result<ReplicaInfo> RecoverClose(const Found& found, const Reopening& request);
  Result<FencedReplica> Fence(const Found& found);
  Result<ReplicaInfo> Settle(const Found& found, GenerationStamp stamp, std::uint64_t length,
                             OnDamage on_damage);
  Result<std::unique_ptr<ReplicaReader>> Read(const Found& found);
  /// Each unless its stamp is newer than the one given. The caller holds all their locks.
  Result<void> Delete(const std::map<BlockKey, GenerationStamp>& blocks,
                      Successor successor = Successor::kNone);
  Result<std::vector<ReplicaInfo>> List(const std::string& pool, std::optional<BlockId> after,
                                        std::size_t limit);
  Result<std::optional<BlockId>> HighestId(const std::string& pool, BlockId at_most);
  /// The first `limit` blocks of all pools that follow `after`.
  Result<std::vector<BlockKey>> Blocks(const BlockKey& after, std::size_t limit);

  /// Puts a temporary replica in the place of the block's replica here, if any, which is fenced.
  Result<ReplicaInfo> Install(VolumeWriter& copy, ReplicaState state);

  /// From now on it is not chosen for new replicas.
  void BeginDraining() { draining_ = true; }
  bool draining() const { return draining_; }
  void AwaitWriters(std::chrono::steady_clock::time_point deadline);
  void ExpelWriters();

 private:
  friend class MoveBatch;
  friend class VolumeWriter;

  Result<void> RecoverOwnFiles();
  Result<void> RecoverSlots();
  std::optional<Found> FindOpen(const BlockKey& block);
  Result<std::optional<Found>> FoundIn(const BlockKey& block,
                                       const Result<std::optional<ReplicaRow>>& row);
  void Track(const std::shared_ptr<OpenReplica>& replica);
  /// Lets go of the block's open replica, if any, whose row is durably gone or replaced.
  void Abandon(const BlockKey& block);
  Result<std::unique_ptr<VolumeWriter>> Seize(const std::shared_ptr<OpenReplica>& replica,
                                              Patience patience = Patience::kWhileInService);
  void Dismiss(const VolumeWriter& writer);
  Result<ReplicaInfo> Finalize(VolumeWriter& writer, GenerationStamp stamp);
  Result<ReplicaInfo> Restamp(const BlockKey& block, ReplicaRow row, GenerationStamp stamp);
  Result<std::pair<Regions, ReplicaLabel>> View(const Found& found);
  Result<ReplicaInfo> CutInPlace(const ReplicaLabel& cut);
  Result<ReplicaInfo> CutByCopy(const ReplicaLabel& cut, const Regions& from, bool verify);
  Result<void> DeleteRows(const std::vector<ReplicaIndex::Change>& deletions,
                          const std::vector<FileKey>& files,
                          Successor successor = Successor::kNone);
  /// Fails if the disk has left service, since then nobody may count on the change.
  Result<ReplicaInfo> Announce(const std::string& pool, const ReplicaInfo& replica);

  const Settings settings_;
  const std::shared_ptr<VolumeCommons> commons_;
  const std::unique_ptr<DiskParts> parts_;
  std::shared_future<void> closed_;
  std::atomic<bool> draining_ = false;
  mutable std::mutex mutex_;  // Guards the two maps.
  std::map<BlockKey, std::shared_ptr<OpenReplica>> open_;
  std::map<const VolumeWriter*, std::shared_ptr<OpenReplica>> writers_;
  std::condition_variable writers_gone_;
  std::optional<Reclaimer> reclaimer_;
};

}  // namespace weft::datanode
