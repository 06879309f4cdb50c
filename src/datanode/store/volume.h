#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "datanode/store/open_replica.h"
#include "datanode/store/reclaimer.h"
#include "datanode/store/replica_store.h"

namespace weft::datanode {

/// What the disks of a DataNode share.
struct VolumeCommons {
  BlockLocks locks;
  std::shared_mutex listener_mutex;  // Guards listener.
  ChangeListener listener;
};

/// The replicas on one disk. Thread-safe. Where a method takes one block, the caller holds its
/// lock.
class Volume {
 public:
  struct Settings {
    std::string directory;
    std::string disk_id;
    std::string storage_type;
    std::uint64_t reserved_bytes = 0;
  };

  /// A replica as Find saw it.
  struct Found {
    Volume* volume = nullptr;
    /// Of one being written, only the stamp and content, as they stand in memory.
    ReplicaRow row;
    /// Null if it is finalized.
    std::shared_ptr<OpenReplica> open;
  };

  /// Recovers the replicas that were being written.
  static Result<std::unique_ptr<Volume>> Open(Disk& disk, Settings settings,
                                              std::unique_ptr<ReplicaIndex> index,
                                              VolumeCommons& commons);
  Volume(Settings settings, std::unique_ptr<DiskParts> parts, VolumeCommons& commons);

  const std::string& disk_id() const { return settings_.disk_id; }
  const SpaceBudget& space() const { return parts_->space; }
  DiskUsage Usage() const;

  Result<std::optional<Found>> Find(const BlockKey& block);
  /// Nothing, also if the answer would take a read from the device.
  std::optional<Found> FindInMemory(const BlockKey& block);

  /// As in ReplicaStore, which has checked the stamps.
  Result<std::unique_ptr<ReplicaWriter>> Create(NewReplica request);
  Result<std::unique_ptr<ReplicaWriter>> Reopen(const Found& found, Reopening request);
  Result<ReplicaInfo> RecoverClose(const Found& found, const Reopening& request);
  Result<std::unique_ptr<ReplicaReader>> Read(const BlockKey& block, const Found& found);
  /// Each unless its stamp is newer than the one given. The caller holds all their locks.
  Result<void> Delete(const std::map<BlockKey, GenerationStamp>& blocks);
  Result<std::vector<ReplicaInfo>> List(const std::string& pool, std::optional<BlockId> after,
                                        std::size_t limit);
  Result<std::optional<BlockId>> HighestId(const std::string& pool, BlockId at_most);

 private:
  class Writer;

  Result<void> RecoverOwnFiles();
  Result<void> RecoverSlots();
  std::optional<Found> FindOpen(const BlockKey& block);
  void Track(const std::shared_ptr<OpenReplica>& replica);
  void Untrack(const BlockKey& block);
  Result<ReplicaInfo> Finalize(OpenReplica& replica, OpenReplica::Tenure tenure,
                               std::optional<GenerationStamp> stamp);
  Result<void> DeleteRows(const std::vector<ReplicaIndex::Change>& deletions,
                          const std::vector<BlockKey>& with_files);
  void Announce(const std::string& pool, const ReplicaInfo& replica);

  const Settings settings_;
  VolumeCommons& commons_;
  const std::unique_ptr<DiskParts> parts_;
  mutable std::mutex mutex_;  // Guards open_.
  std::map<BlockKey, std::shared_ptr<OpenReplica>> open_;
  std::optional<Reclaimer> reclaimer_;
};

}  // namespace weft::datanode
