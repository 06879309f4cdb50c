#include "namenode/store/store.h"

#include <absl/container/flat_hash_set.h>
#include <fcntl.h>
#include <rocksdb/snapshot.h>
#include <rocksdb/sst_partitioner.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/write_batch.h>

#include <cstdio>
#include <filesystem>
#include <future>
#include <mutex>

#include "common/bytes.h"
#include "common/disk.h"
#include "common/format_version.h"
#include "daemon/rocks.h"
#include "namenode/store/directory_memo.h"
#include "namenode/store/hot_rows.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kTxIdBytes = sizeof(std::uint64_t);
// The part of a store's memory that goes to hot rows, and as much again to listings.
constexpr std::size_t kCacheShare = 16;

using Database = std::shared_ptr<rocksdb::DB>;

class Version final : public StoredRows {
 public:
  /// With no database, every read fails.
  Version(Database db, HotRows& hot, DirectoryMemo& memo, std::uint64_t number, Position applied)
      : db_(std::move(db)), hot_(hot), memo_(memo), number_(number), applied_(applied) {
    if (db_) options_.snapshot = snapshot_.emplace(db_.get()).snapshot();
    resident_options_.snapshot = options_.snapshot;
    resident_options_.read_tier = rocksdb::kBlockCacheTier;
  }

  Position applied() const override { return applied_; }

  Result<Database> database() const {
    RETURN_IF_ERROR(RequireOpen());
    return db_;
  }

  Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const override {
    return Read(options_, key, heat);
  }

  Result<std::optional<std::string>> GetResident(std::string_view key, Heat heat) const override {
    return Read(resident_options_, key, heat);
  }

  Result<void> Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    RETURN_IF_ERROR(RequireOpen());
    Result<bool> going = true;
    const auto visit_value = [&](std::string_view key, std::string_view value) {
      going = value.size() < kTxIdBytes ? Damaged(key, "cut short")
                                        : visit(key, value.substr(kTxIdBytes));
      return going && *going;
    };
    const bool whole_table = prefix.size() <= 1;
    RETURN_IF_ERROR(ScanRocks(*db_, prefix, from, visit_value, options_.snapshot, !whole_table));
    RETURN_IF_ERROR(going);
    return {};
  }

  Result<std::string> Remember(InodeId directory, std::string_view question,
                               const std::function<Result<std::string>()>& make) const override {
    RETURN_IF_ERROR(RequireOpen());
    return memo_.Remember(number_, directory, question, make);
  }

 private:
  Result<std::optional<std::string>> Read(const rocksdb::ReadOptions& options, std::string_view key,
                                          Heat heat) const {
    RETURN_IF_ERROR(RequireOpen());
    HotRows::Row row;
    if (heat == Heat::kHot && hot_.Find(key, number_, row)) return row;
    rocksdb::PinnableSlice value;
    const rocksdb::Status status = db_->Get(options, db_->DefaultColumnFamily(), key, &value);
    // RocksDB has two ways to say this.
    if (options.read_tier == rocksdb::kBlockCacheTier &&
        (status.IsIncomplete() || (status.ok() && value.empty()))) {
      return Error(Code::kTimeout, "the row is not in memory");
    }
    if (!status.IsNotFound()) {
      RETURN_IF_ERROR(FromRocks(status, "reading the namespace"));
      if (value.size() < kTxIdBytes) return Damaged(key, "cut short");
      row = value.ToStringView().substr(kTxIdBytes);
    }
    if (heat == Heat::kHot) hot_.Offer(key, number_, row);
    return row;
  }

  Result<void> RequireOpen() const {
    if (db_) return {};
    return Fail(Code::kRetryLater, "the namespace is being replaced by a checkpoint");
  }

  const Database db_;
  HotRows& hot_;
  DirectoryMemo& memo_;
  const std::uint64_t number_;
  const Position applied_;
  std::optional<rocksdb::ManagedSnapshot> snapshot_;
  rocksdb::ReadOptions options_;
  rocksdb::ReadOptions resident_options_;
};

class LatestRows final : public Rows {
 public:
  explicit LatestRows(const Store& store) : store_(store) {}

  Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const override {
    return store_.Snapshot()->Get(key, heat);
  }
  Result<void> Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    return store_.Snapshot()->Scan(prefix, from, visit);
  }

 private:
  const Store& store_;
};

rocksdb::Options NamespaceOptions(std::size_t memory_bytes) {
  rocksdb::Options options = RocksOptions(memory_bytes - (2 * memory_bytes / kCacheShare));
  // An empty namespace in place of a lost one would have every replica deleted.
  options.create_if_missing = false;
  // Each create looks for a name that is not there, and most lookups for rows that were flushed.
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  // Rows arrive at the end of each table, so a flush spans all keys and is merged with the whole
  // first level. Small files of one table each sink through the rest with little merging.
  options.max_bytes_for_level_base = 32 * kMiB;
  options.target_file_size_base = 8 * kMiB;
  options.target_file_size_multiplier = 2;
  options.sst_partitioner_factory = rocksdb::NewSstPartitionerFixedPrefixFactory(1);
  return options;
}

Result<Position> ReadApplied(rocksdb::DB& db) {
  const std::string key = TableKey(Table::kApplied);
  std::string value;
  RETURN_IF_ERROR(FromRocks(db.Get({}, key, &value), "reading the namespace's last txid"));
  if (value.size() < 2 * kTxIdBytes) return Rows::Damaged(key, "cut short");
  const ByteView bytes = AsBytes(value);
  return Position{.epoch = Epoch(LoadBigEndian<std::uint64_t>(bytes.subspan(kTxIdBytes).data())),
                  .txid = TxId(LoadBigEndian<std::uint64_t>(bytes.data()))};
}

/// What a group of edits leaves of one row.
struct LastChange {
  std::string_view key;
  const std::string* row = nullptr;  // Null for a removal.
  TxId txid;
};

// Edits of one group often rewrite the same directory and counters; only the newest is stored.
std::vector<LastChange> LastChanges(std::span<const NumberedEdit* const> edits) {
  std::vector<LastChange> changes;
  absl::flat_hash_set<std::string_view> seen;
  for (std::size_t left = edits.size(); left > 0; --left) {
    const auto& [position, edit] = *edits[left - 1];
    for (int i = edit.changes_size() - 1; i >= 0; --i) {
      const auto& change = edit.changes(i);
      if (!seen.insert(change.key()).second) continue;
      changes.push_back({change.key(), change.has_row() ? &change.row() : nullptr, position.txid});
    }
  }
  // RocksDB looks for each key's place from that of the one before.
  std::ranges::sort(changes, {}, &LastChange::key);
  return changes;
}

Result<void> WriteEdits(rocksdb::DB& db, std::span<const NumberedEdit* const> edits,
                        std::span<const LastChange> changes) {
  constexpr std::string_view kActivity = "storing the namespace";
  rocksdb::WriteBatch batch;
  std::string value;
  const auto put = [&](std::string_view key, TxId txid, std::string_view row) {
    value.clear();
    AppendBigEndian(txid.value(), value);
    return batch.Put(key, value.append(row));
  };
  const Position last = edits.back()->position;
  std::string epoch;
  AppendBigEndian(last.epoch.value(), epoch);
  RETURN_IF_ERROR(FromRocks(put(TableKey(Table::kApplied), last.txid, epoch), kActivity));
  for (const auto& [key, row, txid] : changes) {
    RETURN_IF_ERROR(FromRocks(row ? put(key, txid, *row) : batch.Delete(key), kActivity));
  }
  for (const NumberedEdit* numbered : edits) {
    for (const std::string& prefix : numbered->edit.dropped_prefixes()) {
      RETURN_IF_ERROR(FromRocks(batch.DeleteRange(prefix, KeyAfterPrefix(prefix)), kActivity));
    }
  }
  rocksdb::WriteOptions options;
  options.disableWAL = true;
  const Result<void> written = WriteRocks(db, options, batch);
  return written ? written : written.error().While(kActivity);
}

Result<void> ExchangeDirectories(const std::string& one, const std::string& other) {
  if (renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) != 0) {
    return SystemError(errno, fmt::format("exchanging {} and {}", one, other));
  }
  RETURN_IF_ERROR(LocalDisk().SyncDirectory(std::filesystem::path(one).parent_path()));
  return LocalDisk().SyncDirectory(std::filesystem::path(other).parent_path());
}

class RocksStore final : public Store {
 public:
  RocksStore(std::string directory, std::size_t memory_bytes)
      : directory_(std::move(directory)),
        memory_bytes_(memory_bytes),
        hot_(memory_bytes / kCacheShare),
        memo_(memory_bytes / kCacheShare) {}

  Result<void> OpenDatabase() {
    ASSIGN_OR_RETURN(auto db, OpenRocks(NamespaceOptions(memory_bytes_), directory_));
    ASSIGN_OR_RETURN(const Position applied, ReadApplied(*db));
    const auto closed = std::make_shared<std::promise<void>>();
    closed_ = closed->get_future();
    const std::uint64_t number = hot_.Advance();
    hot_.Clear();
    memo_.NoteChangeToAll(number);
    Publish(Database(db.release(),
                     [closed](rocksdb::DB* released) {
                       std::default_delete<rocksdb::DB>()(released);
                       closed->set_value();
                     }),
            number, applied);
    return {};
  }

  const Rows& latest() const override { return latest_; }
  std::shared_ptr<const StoredRows> Snapshot() const override { return Current(); }
  Position applied() const override { return Current()->applied(); }

  Result<void> Apply(std::span<const NumberedEdit* const> edits) override {
    ASSIGN_OR_RETURN(Database db, Current()->database());
    const std::vector<LastChange> changes = LastChanges(edits);
    RETURN_IF_ERROR(WriteEdits(*db, edits, changes));
    const std::uint64_t number = hot_.Advance();
    for (const LastChange& change : changes) {
      hot_.Update(change.key, change.row);
      if (TableOf(change.key) == Table::kEntries) {
        memo_.NoteChange(number, ParentInEntryKey(change.key));
      }
    }
    const auto drops = [](const NumberedEdit* one) { return one->edit.dropped_prefixes_size(); };
    if (std::ranges::any_of(edits, drops)) {
      hot_.Clear();
      memo_.NoteChangeToAll(number);
    }
    Publish(std::move(db), number, edits.back()->position);
    return {};
  }

  Result<TxId> Flush() override {
    const TxId flushed = applied().txid;
    ASSIGN_OR_RETURN(const Database db, Current()->database());
    RETURN_IF_ERROR(FromRocks(db->Flush({}), "flushing the namespace"));
    return flushed;
  }

  Result<void> SaveCheckpoint(const std::string& directory) override {
    constexpr std::string_view kActivity = "saving a checkpoint";
    // Through our own Flush first, which knows what to do after a full disk.
    RETURN_IF_ERROR(Flush());
    ASSIGN_OR_RETURN(const Database db, Current()->database());
    rocksdb::Checkpoint* made = nullptr;
    RETURN_IF_ERROR(FromRocks(rocksdb::Checkpoint::Create(db.get(), &made), kActivity));
    const std::unique_ptr<rocksdb::Checkpoint> checkpoint(made);
    constexpr std::uint64_t kNeverFlush = UINT64_MAX;
    return FromRocks(checkpoint->CreateCheckpoint(directory, kNeverFlush), kActivity);
  }

  Result<void> Replace(const std::string& directory) override {
    RETURN_IF_ERROR(Open(directory, kOfflineStoreBytes));
    // An open database makes its files by name, so it must be closed before the names change.
    Publish(nullptr, hot_.Advance(), applied());
    closed_.wait();
    Result<void> exchanged = ExchangeDirectories(directory_, directory);
    RETURN_IF_ERROR(OpenDatabase());
    return exchanged;
  }

 private:
  std::shared_ptr<const Version> Current() const {
    const std::scoped_lock lock(mutex_);
    return current_;
  }

  void Publish(Database db, std::uint64_t number, Position applied) {
    auto version = std::make_shared<const Version>(std::move(db), hot_, memo_, number, applied);
    const std::scoped_lock lock(mutex_);
    current_.swap(version);
  }

  const std::string directory_;
  const std::size_t memory_bytes_;
  HotRows hot_;
  DirectoryMemo memo_;
  const LatestRows latest_{*this};
  std::future<void> closed_;

  mutable std::mutex mutex_;  // Guards current_.
  std::shared_ptr<const Version> current_;
};

}  // namespace

Result<void> CheckNamespaceVersion(std::uint32_t version, std::string_view what) {
  return CheckVersion(what, version, kNamespaceVersion);
}

void AddChange(const std::string& key, const std::string& row, proto::NamespaceEdit& edit) {
  proto::NamespaceEdit::Change& change = *edit.add_changes();
  change.set_key(key);
  change.set_row(row);
}

Result<proto::NamespaceCounters> ReadCounters(const Rows& rows) {
  return rows.Require<proto::NamespaceCounters>(TableKey(Table::kCounters), Heat::kHot);
}

Result<void> Store::Create(const std::string& directory, const proto::NamespaceEdit& first) {
  rocksdb::Options options = NamespaceOptions(kOfflineStoreBytes);
  options.create_if_missing = true;
  ASSIGN_OR_RETURN(const auto db, OpenRocks(options, directory));
  const NumberedEdit numbered{.edit = first};
  const std::array edits{&numbered};
  RETURN_IF_ERROR(WriteEdits(*db, edits, LastChanges(edits)));
  return FromRocks(db->Flush({}), "flushing the namespace");
}

Result<std::unique_ptr<Store>> Store::Open(const std::string& directory, std::size_t memory_bytes) {
  auto store = std::make_unique<RocksStore>(directory, memory_bytes);
  RETURN_IF_ERROR(store->OpenDatabase());
  return store;
}

}  // namespace weft::namenode
