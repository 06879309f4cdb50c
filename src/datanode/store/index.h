#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "datanode/store/health.h"
#include "datanode/store/records.h"

namespace weft::datanode {

/// One disk's table of replicas, and what is derived from it. Thread-safe, but the caller keeps
/// changes to any one block apart. A change that fails is not visible, yet may appear after a crash
/// unless a later synced change succeeded.
class ReplicaIndex {
 public:
  struct Change {
    BlockKey block;
    /// Absent to delete the row. Files that it no longer owns are marked as loose.
    std::optional<ReplicaRow> row;
  };
  enum class Durability : std::uint8_t { kSynced, kUnsynced };
  /// Of finalized replicas.
  struct Totals {
    std::uint64_t replicas = 0;
    std::uint64_t bytes = 0;
  };
  struct PackMember {
    BlockKey block;
    PackPlace place;
  };
  using Rows = std::vector<std::pair<BlockId, ReplicaRow>>;

  /// Creates the index only if `is_new`.
  static Result<std::unique_ptr<ReplicaIndex>> Open(const std::string& directory, bool is_new,
                                                    std::size_t memory_bytes,
                                                    std::shared_ptr<DiskHealth> health);
  virtual ~ReplicaIndex() = default;

  virtual Result<std::optional<ReplicaRow>> Find(const BlockKey& block) = 0;
  /// Fails if the answer would take a read from the device.
  virtual Result<std::optional<ReplicaRow>> FindInMemory(const BlockKey& block) = 0;
  virtual Result<Rows> List(const std::string& pool, std::optional<BlockId> after,
                            std::size_t limit) = 0;
  virtual Result<std::optional<BlockId>> HighestId(const std::string& pool, BlockId at_most) = 0;
  /// The first `limit` blocks of all pools that follow `after`.
  virtual Result<std::vector<BlockKey>> Blocks(const BlockKey& after, std::size_t limit) = 0;
  /// The blocks whose rows are not finalized.
  virtual Result<std::vector<BlockKey>> Unfinished() = 0;
  virtual Totals totals() const = 0;

  /// Atomic. A block may appear once.
  virtual Result<void> Commit(const std::vector<Change>& changes, Durability durability) = 0;

  /// Durably notes that these files may exist with no row to own them, so that a crash cannot leak
  /// them. Committing a row that owns them lifts the mark.
  virtual Result<void> MarkLoose(const FileKey& files) = 0;
  virtual Result<bool> IsLoose(const FileKey& files) = 0;
  virtual Result<std::vector<FileKey>> Loose(std::size_t limit) = 0;
  virtual Result<void> UnmarkLoose(const std::vector<FileKey>& files) = 0;

  /// Durably notes that the pack may exist, if that is not yet noted.
  virtual Result<void> NotePack(std::uint64_t pack) = 0;
  virtual Result<void> ForgetPack(std::uint64_t pack) = 0;
  /// The bytes of the records that rows refer to, for every pack noted.
  virtual std::map<std::uint64_t, std::uint64_t> LiveBytesByPack() const = 0;
  /// The first `limit` of those records from `offset` on.
  virtual Result<std::vector<PackMember>> Members(std::uint64_t pack, std::uint64_t offset,
                                                  std::size_t limit) = 0;

  /// Repeats the last read that failed, and makes a durable change of no meaning.
  virtual Result<void> Probe() = 0;
};

}  // namespace weft::datanode
