#include "datanode/store/index.h"

#include <rocksdb/convenience.h>
#include <rocksdb/merge_operator.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>

#include "daemon/rocks.h"
#include "daemon/rocks_files.h"
#include "datanode/store/index_keys.h"

namespace weft::datanode {
namespace {

namespace keys = index_keys;

/// By key. They wrap, so that adding can subtract.
using Counters = std::map<std::string, std::uint64_t, std::less<>>;
static_assert(std::endian::native == std::endian::little, "as RocksDB's counters are");

/// Row changes, with all that follows from them. A batch without a size limit takes every entry, so
/// the statuses that it returns say nothing.
struct IndexBatch {
  void Remove(const BlockKey& block, const ReplicaRow& row) {
    Count(row, -1);
    if (!row.finalized) writes.Delete(keys::KeyOf(keys::kUnfinishedTable, block));
    if (row.packed) writes.Delete(keys::MemberKey(*row.packed));
  }

  void Add(const BlockKey& block, const ReplicaRow& row) {
    Count(row, 1);
    const std::string key = keys::KeyOf(keys::kRowTable, block);
    writes.Put(key, EncodeRow(row));
    if (!row.finalized) writes.Put(keys::KeyOf(keys::kUnfinishedTable, block), "");
    if (row.packed)
      writes.Put(keys::MemberKey(*row.packed), keys::WithNumber(key, row.packed->bytes));
  }

  void Replace(const BlockKey& block, const std::optional<ReplicaRow>& before,
               const std::optional<ReplicaRow>& after) {
    if (before) Remove(block, *before);
    if (after) {
      Add(block, *after);
    } else {
      writes.Delete(keys::KeyOf(keys::kRowTable, block));
    }
    const auto old_files = before ? before->FilesOf(block) : std::nullopt;
    const auto new_files = after ? after->FilesOf(block) : std::nullopt;
    if (old_files == new_files) return;
    if (old_files) writes.Put(keys::LooseKey(*old_files), "");
    if (new_files) writes.Delete(keys::LooseKey(*new_files));
  }

  void Count(const ReplicaRow& row, std::uint64_t times) {
    if (!row.finalized) return;
    deltas[std::string(keys::kReplicasCounter)] += times;
    deltas[std::string(keys::kBytesCounter)] += times * row.content.stored_bytes();
    if (row.packed)
      deltas[keys::WithNumber(keys::kPackCounters, row.packed->pack)] += times * row.packed->bytes;
  }

  rocksdb::WriteBatch writes;
  Counters deltas;
};

/// All databases share RocksDB's threads, and one whose disk hangs keeps one of each kind.
class BackgroundThreads {
 public:
  explicit BackgroundThreads(rocksdb::Env& env) {
    const int indexes = ++Count();
    env.IncBackgroundThreadsIfNeeded(indexes, rocksdb::Env::HIGH);
    env.IncBackgroundThreadsIfNeeded(indexes, rocksdb::Env::LOW);
  }
  BackgroundThreads(const BackgroundThreads&) = delete;
  ~BackgroundThreads() { --Count(); }

 private:
  static std::atomic<int>& Count() {
    static std::atomic<int> count = 0;
    return count;
  }
};

class RocksIndex final : public ReplicaIndex {
 public:
  RocksIndex(std::string directory, std::unique_ptr<rocksdb::DB> db, Counters counters,
             std::shared_ptr<DiskHealth> health)
      : directory_(std::move(directory)),
        health_(std::move(health)),
        db_(std::move(db)),
        counters_(std::move(counters)) {}

  Result<std::optional<ReplicaRow>> Find(const BlockKey& block) override {
    return health_->WatchInService([&] { return FindRow(block, rocksdb::kReadAllTier); });
  }

  Result<std::optional<ReplicaRow>> FindInMemory(const BlockKey& block) override {
    return FindRow(block, rocksdb::kBlockCacheTier);
  }

  Result<Rows> List(const std::string& pool, std::optional<BlockId> after,
                    std::size_t limit) override {
    const std::string prefix = keys::PoolPrefix(keys::kRowTable, pool);
    const std::string from = after ? keys::KeyOf(keys::kRowTable, {pool, *after}) + '\0' : prefix;
    Rows rows;
    RETURN_IF_ERROR(Scan(prefix, from, limit, [&](auto key, auto value) -> Result<void> {
      ASSIGN_OR_RETURN(const ReplicaRow row, DecodeRow(value));
      rows.emplace_back(keys::BlockOf(key).id, row);
      return {};
    }));
    return rows;
  }

  Result<std::optional<BlockId>> HighestId(const std::string& pool, BlockId at_most) override {
    const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator({}));
    RETURN_IF_ERROR(health_->WatchInService([&] {
      row->SeekForPrev(keys::KeyOf(keys::kRowTable, {pool, at_most}));
      return FromRocks(row->status(), "reading " + db_->GetName());
    }));
    if (!row->Valid() || !row->key().starts_with(keys::PoolPrefix(keys::kRowTable, pool)))
      return std::nullopt;
    return keys::BlockOf(row->key().ToStringView()).id;
  }

  Result<std::vector<BlockKey>> Blocks(const BlockKey& after, std::size_t limit) override {
    return BlocksIn(keys::kRowTable, keys::KeyOf(keys::kRowTable, after) + '\0', limit);
  }

  Result<std::vector<BlockKey>> Unfinished() override {
    return BlocksIn(keys::kUnfinishedTable, keys::kUnfinishedTable, SIZE_MAX);
  }

  Totals totals() const override {
    const std::scoped_lock lock(mutex_);
    const auto value = [&](std::string_view key) {
      const auto counter = counters_.find(key);
      return counter == counters_.end() ? 0 : counter->second;
    };
    return {.replicas = value(keys::kReplicasCounter), .bytes = value(keys::kBytesCounter)};
  }

  Result<void> Commit(const std::vector<Change>& changes, Durability durability) override {
    IndexBatch batch;
    for (const Change& change : changes) {
      ASSIGN_OR_RETURN(const auto before, Find(change.block));
      batch.Replace(change.block, before, change.row);
    }
    return Write(batch, durability);
  }

  Result<void> MarkLoose(const FileKey& files) override {
    IndexBatch batch;
    batch.writes.Put(keys::LooseKey(files), "");
    return Write(batch, Durability::kSynced);
  }

  Result<bool> IsLoose(const FileKey& files) override {
    ASSIGN_OR_RETURN(const auto mark, health_->WatchInService([&] {
      return Get(keys::LooseKey(files), rocksdb::kReadAllTier);
    }));
    return mark.has_value();
  }

  Result<std::vector<FileKey>> Loose(std::size_t limit) override {
    std::vector<FileKey> loose;
    RETURN_IF_ERROR(
        Scan(keys::kLooseTable, keys::kLooseTable, limit, [&](auto key, auto /*value*/) {
          loose.push_back({keys::BlockOf(keys::WithoutLastNumber(key)),
                           static_cast<std::uint32_t>(keys::LastNumber(key))});
          return Result<void>();
        }));
    return loose;
  }

  Result<void> UnmarkLoose(const std::vector<FileKey>& files) override {
    IndexBatch batch;
    for (const FileKey& each : files) batch.writes.Delete(keys::LooseKey(each));
    return Write(batch, Durability::kUnsynced);
  }

  Result<void> NotePack(std::uint64_t pack) override {
    IndexBatch batch;
    batch.deltas[keys::WithNumber(keys::kPackCounters, pack)] = 0;
    return Write(batch, Durability::kSynced);
  }

  Result<void> ForgetPack(std::uint64_t pack) override {
    const std::string key = keys::WithNumber(keys::kPackCounters, pack);
    IndexBatch batch;
    batch.writes.Delete(key);
    RETURN_IF_ERROR(Write(batch, Durability::kUnsynced));
    const std::scoped_lock lock(mutex_);
    counters_.erase(key);
    return {};
  }

  std::map<std::uint64_t, std::uint64_t> LiveBytesByPack() const override {
    std::map<std::uint64_t, std::uint64_t> live;
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, value] : counters_) {
      if (key.starts_with(keys::kPackCounters))
        live.emplace_hint(live.end(), keys::LastNumber(key), value);
    }
    return live;
  }

  Result<std::vector<PackMember>> Members(std::uint64_t pack, std::uint64_t offset,
                                          std::size_t limit) override {
    const std::string prefix = keys::WithNumber(keys::kMemberTable, pack);
    std::vector<PackMember> members;
    const std::string from = keys::WithNumber(prefix, offset);
    RETURN_IF_ERROR(Scan(prefix, from, limit, [&](auto key, auto value) -> Result<void> {
      members.push_back(
          {keys::BlockOf(keys::WithoutLastNumber(value)),
           {.pack = pack, .offset = keys::LastNumber(key), .bytes = keys::LastNumber(value)}});
      return {};
    }));
    return members;
  }

  Result<void> Probe() override {
    // Rows that stay unreadable can be neither reported nor scanned, and so are never rebuilt.
    std::unique_lock lock(mutex_);
    const Read failed = std::exchange(failed_read_, nullptr);
    lock.unlock();
    if (failed) RETURN_IF_ERROR(failed());
    IndexBatch batch;
    batch.writes.Put(keys::kProbeKey, "");
    return Write(batch, Durability::kSynced);
  }

 private:
  using Visit = std::function<Result<void>(std::string_view key, std::string_view value)>;
  using Read = std::function<Result<void>()>;

  void RepeatInNextProbe(Read read) {
    const std::scoped_lock lock(mutex_);
    failed_read_ = std::move(read);
  }

  Result<std::optional<std::string>> Get(const std::string& key, rocksdb::ReadTier tier) {
    rocksdb::ReadOptions options;
    options.read_tier = tier;
    std::string value;
    const rocksdb::Status status = db_->Get(options, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    if (status.ok()) return value;
    if (tier == rocksdb::kReadAllTier) {
      RepeatInNextProbe([this, key]() -> Result<void> {
        RETURN_IF_ERROR(health_->WatchInService([&] { return Get(key, rocksdb::kReadAllTier); }));
        return {};
      });
    }
    return FromRocks(status, "reading " + directory_).error();
  }

  Result<std::optional<ReplicaRow>> FindRow(const BlockKey& block, rocksdb::ReadTier tier) {
    ASSIGN_OR_RETURN(const auto value, Get(keys::KeyOf(keys::kRowTable, block), tier));
    if (!value) return std::nullopt;
    ASSIGN_OR_RETURN(const ReplicaRow row, DecodeRow(*value));
    return row;
  }

  Result<void> Scan(std::string_view prefix, std::string_view from, std::size_t limit,
                    const Visit& visit) {
    Result<void> visited;
    std::size_t left = limit;
    const Result<void> scanned = health_->WatchInService([&] {
      return ScanRocks(*db_, prefix, from, [&](auto key, auto value) {
        if (left-- == 0) return false;
        visited = visit(key, value);
        return visited.ok();
      });
    });
    if (!scanned) {
      RepeatInNextProbe([this, prefix = std::string(prefix), from = std::string(from), limit] {
        return Scan(prefix, from, limit,
                    [](auto /*key*/, auto /*value*/) { return Result<void>(); });
      });
    }
    const Result<void>& outcome = scanned ? visited : scanned;
    if (!outcome) return outcome.error().While("scanning " + directory_);
    return {};
  }

  Result<std::vector<BlockKey>> BlocksIn(std::string_view table, std::string_view from,
                                         std::size_t limit) {
    std::vector<BlockKey> blocks;
    RETURN_IF_ERROR(Scan(table, from, limit, [&](auto key, auto /*value*/) -> Result<void> {
      blocks.push_back(keys::BlockOf(key));
      return {};
    }));
    return blocks;
  }

  Result<void> Write(IndexBatch& batch, Durability durability) {
    for (const auto& [key, delta] : batch.deltas) {
      batch.writes.Merge(key, {reinterpret_cast<const char*>(&delta), sizeof(delta)});
    }
    rocksdb::WriteOptions options;
    options.sync = durability == Durability::kSynced;
    const Result<void> written =
        health_->WatchInService([&] { return WriteRocks(*db_, options, batch.writes); });
    // Also for want of room, from which RocksDB cannot always resume.
    if (!written) health_->RequestProbe();
    RETURN_IF_ERROR(written);
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, delta] : batch.deltas) counters_[key] += delta;
    return {};
  }

  const std::string directory_;
  const std::shared_ptr<DiskHealth> health_;
  const BackgroundThreads threads_{*rocksdb::Env::Default()};
  const std::unique_ptr<rocksdb::DB> db_;
  mutable std::mutex mutex_;  // Guards all below.
  /// A copy of those stored.
  Counters counters_;
  Read failed_read_;
};

/// RocksDB would open without its log, which a cleaner of `*.log` files may have taken.
Result<void> RequireLog(rocksdb::Env& env, const std::string& directory) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(FromRocks(env.GetChildren(directory, &names), "listing " + directory));
  if (std::ranges::any_of(names, [](const std::string& name) { return name.ends_with(".log"); })) {
    return {};
  }
  return Fail(Code::kIo, "{} has lost its .log file, which holds the newest replicas' rows",
              directory);
}

}  // namespace

Result<std::unique_ptr<ReplicaIndex>> ReplicaIndex::Open(const std::string& directory, bool is_new,
                                                         std::size_t memory_bytes,
                                                         std::shared_ptr<DiskHealth> health) {
  rocksdb::Options options = RocksOptions(memory_bytes);
  options.create_if_missing = is_new;
  // By default the rows after any damage in the log are dropped, and their replicas become garbage.
  options.env = RocksEnv(GuardedLogs::kManifestAndWriteAhead);
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  if (!is_new) RETURN_IF_ERROR(RequireLog(*options.env, directory));
  // Merges let concurrent commits change a counter without waiting for each other's syncs.
  RETURN_IF_ERROR(
      FromRocks(rocksdb::MergeOperator::CreateFromString({}, "uint64add", &options.merge_operator),
                "opening " + directory));
  ASSIGN_OR_RETURN(auto db, OpenRocks(options, directory));
  Counters counters;
  RETURN_IF_ERROR(
      ScanRocks(*db, keys::kCounterTable, keys::kCounterTable, [&](auto key, auto value) {
        std::uint64_t& counter = counters[std::string(key)];
        std::memcpy(&counter, value.data(), std::min(value.size(), sizeof(counter)));
        return true;
      }));
  return std::make_unique<RocksIndex>(directory, std::move(db), std::move(counters),
                                      std::move(health));
}

}  // namespace weft::datanode
