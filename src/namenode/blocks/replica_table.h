#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/result.h"
#include "namenode/blocks/replica.h"
#include "weft/datanode.pb.h"

namespace rocksdb {
class DB;
}

namespace weft::namenode {

struct ReplicaChange {
  Replica replica;
  bool deleted = false;
};

/// Every reported replica, by block and by disk, and the DataNodes that reported them; see
/// docs/formats/replica-rows.md. Writes outlive the process but not a power cut. Thread-safe.
///
/// A replica that is reported again unchanged stays accused.
class ReplicaTable {
 public:
  /// Starts afresh if the database is damaged; refuses one of a newer format.
  static Result<std::unique_ptr<ReplicaTable>> Open(const std::string& directory,
                                                    std::size_t memory_bytes);
  ~ReplicaTable();

  /// Forgets everything if the rows are those of another pool.
  Result<void> Claim(const std::string& pool_id);
  /// Whether a write succeeds now.
  bool Writable();

  /// The replicas of a block, or of all the internal blocks of a group.
  Result<std::vector<Replica>> OfBlock(BlockId row_id) const;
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
  /// Does nothing unless the disk holds the replica at that stamp.
  Result<void> Accuse(DiskNumber disk, BlockId id, GenerationStamp stamp);

  Result<std::vector<proto::KnownDataNode>> Nodes() const;
  Result<void> PutNode(const proto::KnownDataNode& node);
  Result<void> RemoveNode(const std::string& uuid);

 private:
  explicit ReplicaTable(std::unique_ptr<rocksdb::DB> db);

  Result<void> CheckVersion();
  Result<std::optional<std::string>> Get(const std::string& key) const;
  Result<void> Put(const std::string& key, const std::string& value);
  Result<std::optional<Replica>> Find(DiskNumber disk, BlockId id) const;
  std::mutex& MutexOf(DiskNumber disk) { return mutexes_[disk.value() % mutexes_.size()]; }

  const std::unique_ptr<rocksdb::DB> db_;
  std::array<std::mutex, 64> mutexes_;  // Each orders the writes to some disks' rows.
};

}  // namespace weft::namenode
