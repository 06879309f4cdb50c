#include "namenode/blocks/replica_table.h"

#include <rocksdb/slice_transform.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <map>

#include "common/bytes.h"
#include "common/log.h"
#include "daemon/rocks.h"
#include "ec/geometry.h"

namespace weft::namenode {
namespace {

constexpr std::string_view kReplicaRowsVersion = "1";
constexpr const char* kReplicaVersionKey = "V";
constexpr const char* kReplicaPoolKey = "P";
constexpr const char* kByBlockPrefix = "B";
constexpr const char* kByDiskPrefix = "D";
constexpr const char* kKnownNodePrefix = "N";
constexpr const char* kScanMarkKey = "S";

constexpr std::size_t kDiskNumberBytes = 4;
constexpr std::size_t kReplicaKeyBytes = 1 + kSortableBytes + kDiskNumberBytes;
constexpr std::size_t kReplicaValueBytes = 21;
constexpr unsigned kFinalizedFlag = 1;
constexpr unsigned kHasCrcFlag = 2;
constexpr unsigned kAccusedFlag = 4;
constexpr unsigned kDamagedFlag = 8;
constexpr std::size_t kMergePageRows = 4096;
// A restart replays the write buffer from the log.
constexpr std::size_t kMaxReplicaBufferBytes = 16 * kMiB;

rocksdb::Options ReplicaTableOptions(std::size_t memory_bytes) {
  rocksdb::Options options = RocksOptions(memory_bytes);
  options.write_buffer_size = std::min(options.write_buffer_size, kMaxReplicaBufferBytes);
  options.avoid_flush_during_recovery = true;
  // Rows arrive at the end of each disk's range, so a flush spans all keys and is merged with the
  // whole first level. Small files hold one range each, and sink through the rest unmerged.
  options.max_bytes_for_level_base = 16 * kMiB;
  options.target_file_size_base = 8 * kMiB;
  // For the same reason an insert is cheapest if it starts where the last one in its range ended.
  options.memtable_insert_with_hint_prefix_extractor.reset(
      rocksdb::NewFixedPrefixTransform(1 + kDiskNumberBytes));
  options.allow_concurrent_memtable_write = false;
  options.enable_write_thread_adaptive_yield = false;
  return options;
}

std::string ByBlockPrefix(BlockId id) {
  std::string key = kByBlockPrefix;
  AppendSortable(id.value(), key);
  return key;
}

std::string ByBlockKeyAfter(BlockId id) { return KeyAfterPrefix(ByBlockPrefix(id)); }

std::string ByBlockKey(DiskNumber disk, BlockId id) {
  std::string key = ByBlockPrefix(id);
  AppendBigEndian(disk.value(), key);
  return key;
}

std::string ByDiskPrefix(DiskNumber disk) {
  std::string key = kByDiskPrefix;
  AppendBigEndian(disk.value(), key);
  return key;
}

std::string ByDiskKey(DiskNumber disk, BlockId id) {
  std::string key = ByDiskPrefix(disk);
  AppendSortable(id.value(), key);
  return key;
}

std::string ByDiskKeyAfter(DiskNumber disk, std::optional<BlockId> id) {
  return id ? ByDiskKey(disk, *id) + '\0' : ByDiskPrefix(disk);
}

std::string EncodeReplica(const Replica& replica) {
  std::string value;
  AppendBigEndian(replica.stamp.value(), value);
  AppendBigEndian(replica.length, value);
  AppendBigEndian(replica.crc.value_or(0), value);
  value.push_back(static_cast<char>(
      (replica.finalized ? kFinalizedFlag : 0) | (replica.crc ? kHasCrcFlag : 0) |
      (replica.accused ? kAccusedFlag : 0) | (replica.damaged ? kDamagedFlag : 0)));
  return value;
}

// Takes a row of either table.
Result<Replica> DecodeReplica(std::string_view key, std::string_view value) {
  if (key.size() != kReplicaKeyBytes || value.size() != kReplicaValueBytes) {
    return Fail(Code::kChecksum, "a replica row has a key of {} bytes and a value of {}",
                key.size(), value.size());
  }
  const bool by_block = key.starts_with(kByBlockPrefix);
  const std::string_view id = key.substr(by_block ? 1 : 1 + kDiskNumberBytes);
  const std::string_view disk = key.substr(by_block ? 1 + kSortableBytes : 1);
  const std::uint8_t* bytes = AsBytes(value).data();
  const unsigned flags = bytes[20];
  Replica replica{.id = BlockId(LoadSortable(id)),
                  .disk = DiskNumber(LoadBigEndian<std::uint32_t>(AsBytes(disk).data())),
                  .stamp = GenerationStamp(LoadBigEndian<std::uint64_t>(bytes)),
                  .length = LoadBigEndian<std::uint64_t>(bytes + 8),
                  .finalized = (flags & kFinalizedFlag) != 0,
                  .accused = (flags & kAccusedFlag) != 0,
                  .damaged = (flags & kDamagedFlag) != 0};
  if ((flags & kHasCrcFlag) != 0) replica.crc = LoadBigEndian<std::uint32_t>(bytes + 16);
  return replica;
}

}  // namespace

// Changes both tables together.
class ReplicaTable::Batch {
 public:
  void Put(const Replica& replica) {
    const std::string value = EncodeReplica(replica);
    writes_.Put(ByBlockKey(replica.disk, replica.id), value);
    writes_.Put(ByDiskKey(replica.disk, replica.id), value);
    changes_.push_back({.replica = replica});
  }

  void PutUnlessSame(Replica reported, Replica stored) {
    const bool was_damaged = stored.damaged;
    stored.accused = stored.damaged = false;
    if (reported == stored) {
      if (!was_damaged) return;
      reported.accused = true;
    }
    Put(reported);
  }

  void Erase(const Replica& replica) {
    writes_.Delete(ByBlockKey(replica.disk, replica.id));
    writes_.Delete(ByDiskKey(replica.disk, replica.id));
    changes_.push_back({.replica = replica, .deleted = true});
  }

  rocksdb::WriteBatch& writes() { return writes_; }
  const std::vector<ReplicaChange>& changes() const { return changes_; }

 private:
  rocksdb::WriteBatch writes_;
  std::vector<ReplicaChange> changes_;
};

struct ReplicaTable::Range {
  std::string from;
  /// Exact, or a scan would step over all the deleted rows that follow.
  std::string end;
  /// It is passed only to finish a block or group, in the table by block.
  std::size_t limit = SIZE_MAX;
  bool fills_cache = false;
};

ReplicaTable::ReplicaTable(std::string directory, std::size_t memory_bytes)
    : directory_(std::move(directory)), memory_bytes_(memory_bytes) {}

ReplicaTable::~ReplicaTable() = default;

template <typename Use>
auto ReplicaTable::WithDb(const Use& use) const {
  const std::shared_lock lock(reopening_);
  auto outcome = db_ ? use(*db_) : Fail(Code::kChecksum, "{} is being rebuilt", directory_);
  if (!outcome && outcome.error().code() == Code::kChecksum && !damaged_.exchange(true)) {
    LogWarning("replica locations are damaged, and will be rebuilt from DataNodes' reports: {}",
               outcome.error().message());
  }
  return outcome;
}

Result<std::unique_ptr<ReplicaTable>> ReplicaTable::Open(const std::string& directory,
                                                         std::size_t memory_bytes) {
  std::unique_ptr<ReplicaTable> table(new ReplicaTable(directory, memory_bytes));
  const auto open = [&]() -> Result<void> {
    RETURN_IF_ERROR(table->Reopen(/*erase=*/false));
    // What the roster reads when it loads.
    RETURN_IF_ERROR(table->Get(kReplicaPoolKey));
    RETURN_IF_ERROR(table->Nodes());
    RETURN_IF_ERROR(table->Disks());
    return {};
  };
  if (const Result<void> opened = open(); !opened) {
    if (opened.error().code() != Code::kChecksum) return opened.error();
    LogWarning("emptying {}: {}", directory, opened.error().message());
    RETURN_IF_ERROR(table->Reopen(/*erase=*/true));
    table->damaged_ = false;
  }
  return table;
}

Result<void> ReplicaTable::Reopen(bool erase) {
  {
    const std::lock_guard lock(reopening_);
    db_.reset();
    newest_.Clear();
    const rocksdb::Options options = ReplicaTableOptions(memory_bytes_);
    if (erase) {
      RETURN_IF_ERROR(FromRocks(rocksdb::DestroyDB(directory_, options), "removing " + directory_));
    }
    ASSIGN_OR_RETURN(db_, OpenRocks(options, directory_));
  }
  return CheckVersion();
}

Result<void> ReplicaTable::Rebuild(const std::string& pool_id) {
  RETURN_IF_ERROR(Reopen(/*erase=*/true));
  RETURN_IF_ERROR(Claim(pool_id));
  damaged_ = false;
  return {};
}

Result<void> ReplicaTable::Write(rocksdb::WriteBatch& batch) {
  if (batch.Count() == 0) return {};
  return WithDb([&](rocksdb::DB& db) { return WriteRocks(db, {}, batch); });
}

Result<void> ReplicaTable::Commit(Batch& batch) {
  const std::shared_lock lock(committing_);
  RETURN_IF_ERROR(Write(batch.writes()));
  newest_.Apply(batch.changes());
  return {};
}

Result<void> ReplicaTable::TryToCoverAbove(BlockId row_id) {
  const std::lock_guard lock(committing_);
  if (newest_.Begun(row_id)) return {};
  const BlockId last_of_kind(ec::IsStriped(row_id) ? -1 : INT64_MAX);
  ASSIGN_OR_RETURN(const auto above, OfBlocks(LastReplicaIdOf(row_id), last_of_kind, 1));
  if (above.empty()) newest_.CoverAbove(row_id);
  return {};
}

Result<std::vector<Replica>> ReplicaTable::Scan(const Range& range) const {
  return WithDb([&](rocksdb::DB& db) -> Result<std::vector<Replica>> {
    const rocksdb::Slice end(range.end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &end;
    options.fill_cache = range.fills_cache;
    const std::unique_ptr<rocksdb::Iterator> row(db.NewIterator(options));
    std::vector<Replica> replicas;
    for (row->Seek(range.from); row->Valid(); row->Next()) {
      ASSIGN_OR_RETURN(const Replica replica,
                       DecodeReplica(row->key().ToStringView(), row->value().ToStringView()));
      const bool full = replicas.size() >= range.limit;
      if (full && RowIdOf(replica.id) != RowIdOf(replicas.back().id)) break;
      replicas.push_back(replica);
      if (replicas.size() == range.limit && range.from.starts_with(kByDiskPrefix)) break;
    }
    if (!row->status().ok()) return FromRocks(row->status(), "reading " + directory_).error();
    return replicas;
  });
}

Result<void> ReplicaTable::CheckVersion() {
  ASSIGN_OR_RETURN(const auto version, Get(kReplicaVersionKey));
  if (!version) return Put(kReplicaVersionKey, std::string(kReplicaRowsVersion));
  if (version == kReplicaRowsVersion) return {};
  return Fail(Code::kUnsupported,
              "{} has format version {}, and this Weft reads only {}; use a newer Weft, or remove "
              "that directory to have DataNodes' reports rebuild it",
              directory_, *version, kReplicaRowsVersion);
}

Result<void> ReplicaTable::Claim(const std::string& pool_id) {
  ASSIGN_OR_RETURN(const auto owner, Get(kReplicaPoolKey));
  if (owner == pool_id) return {};
  rocksdb::WriteBatch batch;
  if (owner) batch.DeleteRange(kByBlockPrefix, kReplicaPoolKey);
  newest_.Clear();
  batch.Put(kReplicaPoolKey, pool_id);
  return Write(batch);
}

bool ReplicaTable::Writable() {
  return Put(kReplicaVersionKey, std::string(kReplicaRowsVersion)).ok();
}

Result<std::vector<Replica>> ReplicaTable::OfBlock(BlockId row_id) const {
  if (auto newest = newest_.OfBlock(row_id)) return *std::move(newest);
  return Scan({.from = ByBlockPrefix(row_id),
               .end = ByBlockKeyAfter(LastReplicaIdOf(row_id)),
               .fills_cache = true});
}

Result<std::vector<Replica>> ReplicaTable::OfBlocks(std::optional<BlockId> after, BlockId through,
                                                    std::size_t limit) const {
  return Scan({.from = after ? ByBlockKeyAfter(*after) : kByBlockPrefix,
               .end = ByBlockKeyAfter(through),
               .limit = limit});
}

Result<std::vector<Replica>> ReplicaTable::OnDisk(DiskNumber disk, std::optional<BlockId> after,
                                                  std::size_t limit) const {
  return Scan({.from = ByDiskKeyAfter(disk, after),
               .end = KeyAfterPrefix(ByDiskPrefix(disk)),
               .limit = limit});
}

Result<std::vector<DiskNumber>> ReplicaTable::Disks() const {
  std::vector<DiskNumber> disks;
  for (DiskNumber from;; from = disks.back().Next()) {
    ASSIGN_OR_RETURN(
        const auto first,
        Scan({.from = ByDiskPrefix(from), .end = KeyAfterPrefix(kByDiskPrefix), .limit = 1}));
    if (first.empty()) return disks;
    disks.push_back(first.front().disk);
  }
}

Result<void> ReplicaTable::Apply(DiskNumber disk, std::span<const ReplicaChange> changes) {
  struct Outcome {
    ReplicaChange last;
    bool was_deleted = false;
  };
  std::map<BlockId, Outcome> outcomes;
  for (const ReplicaChange& change : changes) {
    Outcome& outcome = outcomes[change.replica.id];
    outcome = {.last = change, .was_deleted = outcome.was_deleted || change.deleted};
  }

  if (!changes.empty() && !changes.back().deleted && !newest_.Begun(changes.back().replica.id)) {
    RETURN_IF_ERROR(TryToCoverAbove(RowIdOf(changes.back().replica.id)));
  }

  const std::lock_guard lock(MutexOf(disk));
  Batch batch;
  for (const auto& [id, outcome] : outcomes) {
    if (outcome.last.deleted) {
      batch.Erase(outcome.last.replica);
      continue;
    }
    ASSIGN_OR_RETURN(const auto stored, Find(disk, id));
    if (stored && !stored->damaged && !outcome.was_deleted) {
      batch.PutUnlessSame(outcome.last.replica, *stored);
    } else {
      batch.Put(outcome.last.replica);
    }
  }
  return Commit(batch);
}

Result<void> ReplicaTable::Replace(DiskNumber disk, std::optional<BlockId> after, BlockId through,
                                   std::span<const Replica> sorted) {
  const std::lock_guard lock(MutexOf(disk));
  auto reported = sorted.begin();
  for (bool last_page = false; !last_page;) {
    ASSIGN_OR_RETURN(const auto page, Scan({.from = ByDiskKeyAfter(disk, after),
                                            .end = ByDiskKeyAfter(disk, through),
                                            .limit = kMergePageRows}));
    last_page = page.size() < kMergePageRows;
    Batch batch;
    for (const Replica& stored : page) {
      while (reported != sorted.end() && reported->id < stored.id) batch.Put(*reported++);
      if (reported != sorted.end() && reported->id == stored.id) {
        batch.PutUnlessSame(*reported++, stored);
      } else {
        batch.Erase(stored);
      }
      after = stored.id;
    }
    while (last_page && reported != sorted.end()) batch.Put(*reported++);
    RETURN_IF_ERROR(Commit(batch));
  }
  return {};
}

template <typename Change>
Result<void> ReplicaTable::Amend(DiskNumber disk, BlockId id, GenerationStamp stamp,
                                 const Change& change) {
  const std::lock_guard lock(MutexOf(disk));
  ASSIGN_OR_RETURN(auto replica, Find(disk, id));
  if (!replica || replica->stamp != stamp) return {};
  change(*replica);
  Batch batch;
  batch.Put(*replica);
  return Commit(batch);
}

Result<void> ReplicaTable::Accuse(DiskNumber disk, BlockId id, GenerationStamp stamp) {
  return Amend(disk, id, stamp, [](Replica& replica) { replica.accused = true; });
}

Result<void> ReplicaTable::SetDamaged(DiskNumber disk, BlockId id, GenerationStamp stamp,
                                      bool damaged) {
  return Amend(disk, id, stamp,
               [&](Replica& replica) { replica.accused = replica.damaged = damaged; });
}

Result<std::optional<std::int64_t>> ReplicaTable::ScanMark() const {
  ASSIGN_OR_RETURN(const auto value, Get(kScanMarkKey));
  if (!value || value->size() != kSortableBytes) return std::nullopt;
  return LoadSortable(*value);
}

Result<void> ReplicaTable::SetScanMark(std::int64_t unix_ms) {
  std::string value;
  AppendSortable(unix_ms, value);
  return Put(kScanMarkKey, value);
}

Result<std::vector<proto::KnownDataNode>> ReplicaTable::Nodes() const {
  std::vector<proto::KnownDataNode> nodes;
  const auto add = [&](std::string_view /*key*/, std::string_view value) {
    // A node whose row is unreadable registers as a new one.
    proto::KnownDataNode node;
    if (node.ParseFromString(std::string(value))) nodes.push_back(std::move(node));
    return true;
  };
  RETURN_IF_ERROR(
      WithDb([&](rocksdb::DB& db) { return ScanRocks(db, kKnownNodePrefix, "", add); }));
  return nodes;
}

Result<void> ReplicaTable::PutNode(const proto::KnownDataNode& node) {
  return Put(kKnownNodePrefix + node.hello().uuid(), node.SerializeAsString());
}

Result<void> ReplicaTable::RemoveNode(const std::string& uuid) {
  rocksdb::WriteBatch batch;
  batch.Delete(kKnownNodePrefix + uuid);
  return Write(batch);
}

Result<std::optional<std::string>> ReplicaTable::Get(const std::string& key) const {
  return WithDb([&](rocksdb::DB& db) -> Result<std::optional<std::string>> {
    std::string value;
    const rocksdb::Status status = db.Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    if (!status.ok()) return FromRocks(status, "reading " + directory_).error();
    return value;
  });
}

Result<void> ReplicaTable::Put(const std::string& key, const std::string& value) {
  rocksdb::WriteBatch batch;
  batch.Put(key, value);
  return Write(batch);
}

Result<std::optional<Replica>> ReplicaTable::Find(DiskNumber disk, BlockId id) const {
  if (const auto newest = newest_.OfBlock(RowIdOf(id))) {
    const auto found = std::ranges::find_if(
        *newest, [&](const Replica& each) { return each.id == id && each.disk == disk; });
    return found == newest->end() ? std::nullopt : std::optional(*found);
  }
  const std::string key = ByDiskKey(disk, id);
  ASSIGN_OR_RETURN(const auto value, Get(key));
  if (!value) return std::nullopt;
  ASSIGN_OR_RETURN(const Replica replica, DecodeReplica(key, *value));
  return replica;
}

}  // namespace weft::namenode
