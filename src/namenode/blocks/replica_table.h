#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "common/result.h"
#include "namenode/blocks/newest_replicas.h"
#include "namenode/blocks/replica.h"
#include "weft/datanode.pb.h"

namespace rocksdb {
class DB;
class WriteBatch;
}  // namespace rocksdb

namespace weft::namenode {

/// Every reported replica, by block and by disk, and the DataNodes that reported them; see
/// docs/formats/replica-rows.md. Writes outlive the process but not a power cut. Thread-safe.
///
/// A replica that is reported again unchanged stays accused. A damaged one does too in a full
/// report, to be verified again; in a change it is a fresh copy.
class ReplicaTable {
 public:
  /// Reads no replica rows. Starts afresh if the database is plainly damaged; refuses one of a
  /// newer format.
  static Result<std::unique_ptr<ReplicaTable>> Open(const std::string& directory,
                                                    std::size_t memory_bytes);
  ~ReplicaTable();

  /// Forgets everything if the rows are those of another pool.
  Result<void> Claim(const std::string& pool_id);
  /// Whether a read or a write has met damage.
  bool damaged() const { return damaged_; }
  /// Starts afresh, for this pool.
  Result<void> Rebuild(const std::string& pool_id);
  /// Whether a write succeeds now.
  bool Writable();

  /// The replicas of a block, or of all the internal blocks of a group.
  Result<std::vector<Replica>> OfBlock(BlockId row_id) const;
  /// Those with ids above `after` and not above `through`, in order, until there are `limit` and a
  /// block or group has ended. Like all that scan, it leaves the cache alone.
  Result<std::vector<Replica>> OfBlocks(std::optional<BlockId> after, BlockId through,
                                        std::size_t limit) const;
  /// Up to `limit` replicas with ids above `after`, in order.
  Result<std::vector<Replica>> OnDisk(DiskNumber disk, std::optional<BlockId> after,
                                      std::size_t limit) const;
  /// The disks that have any row.
  Result<std::vector<DiskNumber>> Disks() const;

  /// All are of one disk, and are applied in order.
  Result<void> Apply(DiskNumber disk, std::span<const ReplicaChange> changes);
  /// Makes `sorted` the disk's only rows with ids above `after` and not above `through`.
  Result<void> Replace(DiskNumber disk, std::optional<BlockId> after, BlockId through,
                       std::span<const Replica> sorted);
  // These do nothing unless the disk holds the replica at that stamp.
  Result<void> Accuse(DiskNumber disk, BlockId id, GenerationStamp stamp);
  /// Records what a DataNode found on reading it.
  Result<void> SetDamaged(DiskNumber disk, BlockId id, GenerationStamp stamp, bool damaged);

  /// The time, in milliseconds since 1970, up to which groups have had their parity checked.
  Result<std::optional<std::int64_t>> ScanMark() const;
  Result<void> SetScanMark(std::int64_t unix_ms);

  Result<std::vector<proto::KnownDataNode>> Nodes() const;
  Result<void> PutNode(const proto::KnownDataNode& node);
  Result<void> RemoveNode(const std::string& uuid);

 private:
  struct Range;
  class Batch;

  ReplicaTable(std::string directory, std::size_t memory_bytes);

  /// Opens the database, empty if `erase`.
  Result<void> Reopen(bool erase);
  /// Calls `use` with the database, and takes note of damage.
  template <typename Use>
  auto WithDb(const Use& use) const;
  Result<void> Write(rocksdb::WriteBatch& batch);
  /// Needs the disk's mutex.
  Result<void> Commit(Batch& batch);
  /// Starts copying rows to newest_, if there are none above this block.
  Result<void> TryToCoverAbove(BlockId row_id);
  Result<std::vector<Replica>> Scan(const Range& range) const;
  Result<void> CheckVersion();
  template <typename Change>
  Result<void> Amend(DiskNumber disk, BlockId id, GenerationStamp stamp, const Change& change);
  Result<std::optional<std::string>> Get(const std::string& key) const;
  Result<void> Put(const std::string& key, const std::string& value);
  Result<std::optional<Replica>> Find(DiskNumber disk, BlockId id) const;
  std::mutex& MutexOf(DiskNumber disk) { return mutexes_[disk.value() % mutexes_.size()]; }

  const std::string directory_;
  const std::size_t memory_bytes_;
  mutable std::atomic<bool> damaged_ = false;
  mutable std::shared_mutex reopening_;  // Guards db_, which is null after a failed Reopen.
  std::unique_ptr<rocksdb::DB> db_;
  std::array<std::mutex, 64> mutexes_;  // Each orders the writes to some disks' rows.
  std::shared_mutex committing_;        // Shared while a batch goes to the database and newest_.
  NewestReplicas newest_;
};

}  // namespace weft::namenode
