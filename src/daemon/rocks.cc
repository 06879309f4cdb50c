#include "daemon/rocks.h"

#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/stackable_db.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "common/bytes.h"
#include "common/pace.h"
#include "daemon/rocks_files.h"

namespace weft {
namespace {

constexpr std::uint64_t kSortableSignBit = std::uint64_t{1} << 63U;
constexpr double kFilterBitsPerKey = 10;
constexpr int kMaxOpenTables = 512;
constexpr std::size_t kMaxWriteBufferBytes = 64 * kMiB;
constexpr std::size_t kWriteBackBytes = 128 * kKiB;
constexpr std::uint64_t kRoomToLogBytes = 64 * kKiB;
constexpr std::uint64_t kRoomToResumeBytes = 512 * kKiB;
constexpr std::chrono::milliseconds kFlushPollPeriod(1);

// RocksDB's LOG file would abort the process on the second line written to a full disk. Failures,
// those of background work too, reach the caller as statuses.
class NoInfoLog final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

// RocksDB's own recovery from a full disk polls every five seconds, waits for room for whole write
// buffers, and makes Resume fail meanwhile.
class ResumeOnlyOnRequest final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* automatically) override {
    *automatically = false;
  }

  void OnBackgroundError(rocksdb::BackgroundErrorReason reason,
                         rocksdb::Status* /*error*/) override {
    using enum rocksdb::BackgroundErrorReason;
    if (reason == kFlush || reason == kFlushNoWAL || reason == kManifestWriteNoWAL) {
      flush_failed = true;
    }
  }

  /// Since the last Resume that succeeded.
  std::atomic<bool> flush_failed = false;
};

// These run on the threads that do the work.
class WorkInBackground final : public rocksdb::EventListener {
 public:
  void OnFlushBegin(rocksdb::DB* /*db*/, const rocksdb::FlushJobInfo& /*job*/) override {
    GiveWayToCalls();
  }
  void OnCompactionBegin(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& /*job*/) override {
    GiveWayToCalls();
  }
};

// Resumes after a full disk.
//
// A log file that has failed a write can never be written again, and Debian's RocksDB 7.8 aborts
// on the attempt. So a logged write that will not fit is refused untried. In case the disk fills
// just then, it first leaves a harmless entry in the memtable: Resume starts a new log only if it
// has a memtable to flush.
//
// A flush that is due to start when something else fails is forgotten, and Resume would wait for it
// for ever. Where that may have happened, only opening the database again is safe.
class ResumingDb final : public rocksdb::StackableDB {
 public:
  using StackableDB::Flush;

  ResumingDb(rocksdb::DB* db, std::shared_ptr<ResumeOnlyOnRequest> errors)
      : StackableDB(db), errors_(std::move(errors)) {}

  rocksdb::Status Write(const rocksdb::WriteOptions& options, rocksdb::WriteBatch* batch) override {
    return RetryOnceResumed([&] {
      return options.disableWAL ? db_->Write(options, batch) : WriteLogged(options, batch);
    });
  }

  rocksdb::Status Flush(const rocksdb::FlushOptions& options,
                        rocksdb::ColumnFamilyHandle* family) override {
    return RetryOnceResumed([&] {
      const rocksdb::Status status = db_->Flush(options, family);
      return status.ok() && has_resumed_ ? AwaitFlushes() : status;
    });
  }

 private:
  // Once it has resumed, RocksDB 7.8 reports each flush as done without waiting for it.
  rocksdb::Status AwaitFlushes() {
    while (Count(Properties::kNumImmutableMemTable) > 0) {
      // An empty write tells whether the database has stopped.
      rocksdb::WriteBatch nothing;
      if (rocksdb::Status status = db_->Write(Unlogged(), &nothing); !status.ok()) return status;
      std::this_thread::sleep_for(kFlushPollPeriod);
    }
    return rocksdb::Status::OK();
  }

  static rocksdb::WriteOptions Unlogged() {
    rocksdb::WriteOptions options;
    options.disableWAL = true;
    return options;
  }

  rocksdb::Status RetryOnceResumed(const std::function<rocksdb::Status()>& attempt) {
    rocksdb::Status status = attempt();
    // A write that was waiting for a flush gets that flush's failure without its kind.
    if (status.IsIncomplete()) status = attempt();
    if (!status.IsNoSpace()) return status;
    std::unique_lock lock(resuming_);
    if (!HasRoomToResume()) return status;
    if (!TryResume()) {
      return rocksdb::Status::NoSpace("the disk filled during a flush; if this lasts, restart");
    }
    lock.unlock();
    return attempt();
  }

  bool TryResume() {
    // Work that is still running must not fail during Resume. Pausing waits for it.
    if (!db_->PauseBackgroundWork().ok() || !db_->ContinueBackgroundWork().ok()) return false;
    const bool flush_is_due =
        Count(Properties::kNumImmutableMemTable) > 0 && !errors_->flush_failed;
    if (stuck_ || flush_is_due) return false;
    has_resumed_ = true;
    const bool resumed = db_->Resume().ok();
    errors_->flush_failed = !resumed;
    return resumed;
  }

  rocksdb::Status WriteLogged(const rocksdb::WriteOptions& options, rocksdb::WriteBatch* batch) {
    if (LacksRoomFor(batch->GetDataSize() + kRoomToLogBytes)) return rocksdb::Status::NoSpace();
    const std::shared_lock lock(resuming_);
    rocksdb::Status status = db_->Delete(Unlogged(), "");
    if (!status.ok()) return status;
    status = db_->Write(options, batch);
    // The memtable may have filled up, and been replaced, between the two.
    if (status.IsNoSpace() && Count(Properties::kNumEntriesActiveMemTable) == 0) stuck_ = true;
    return status;
  }

  // Resume flushes.
  bool HasRoomToResume() {
    return !LacksRoomFor(Count(Properties::kCurSizeAllMemTables) + kRoomToResumeBytes);
  }

  bool LacksRoomFor(std::uint64_t bytes) {
    std::uint64_t available = 0;
    return db_->GetEnv()->GetFreeSpace(db_->GetName(), &available).ok() && available < bytes;
  }

  std::uint64_t Count(const std::string& property) {
    std::uint64_t count = 0;
    db_->GetIntProperty(property, &count);
    return count;
  }

  const std::shared_ptr<ResumeOnlyOnRequest> errors_;
  std::shared_mutex resuming_;  // Keeps Resume from emptying the memtable during a logged write.
  std::atomic<bool> stuck_ = false;
  std::atomic<bool> has_resumed_ = false;
};

}  // namespace

Result<void> FromRocks(const rocksdb::Status& status, std::string_view activity) {
  if (status.ok()) return {};
  Code code = Code::kIo;
  if (status.IsNoSpace()) code = Code::kNoSpace;
  if (status.IsCorruption()) code = Code::kChecksum;
  return Error(code, status.ToString()).While(activity);
}

rocksdb::Options RocksOptions(std::size_t memory_bytes) {
  rocksdb::Options options;
  options.env = RocksEnv(GuardedLogs::kManifest);
  options.create_if_missing = true;
  options.info_log = std::make_shared<NoInfoLog>();
  options.stats_dump_period_sec = 0;
  // Tables leave the host in backups, which need not say where they are from.
  options.db_host_id.clear();
  options.allow_fallocate = false;
  options.listeners.push_back(std::make_shared<WorkInBackground>());
  // One large write-back would hold up a journal on the same disk.
  options.bytes_per_sync = kWriteBackBytes;
  options.writable_file_max_buffer_size = kWriteBackBytes;
  options.max_manifest_file_size = 16 * kMiB;
  options.max_open_files = kMaxOpenTables;
  options.max_file_opening_threads = 1;
  options.compression = rocksdb::kLZ4Compression;
  options.write_buffer_size = std::min(memory_bytes / 4, kMaxWriteBufferBytes);
  options.max_write_buffer_number = 2;
  // Keeps most rows in the last level, and so few deleted ones above it.
  options.level_compaction_dynamic_level_bytes = true;

  rocksdb::BlockBasedTableOptions tables;
  tables.block_cache = rocksdb::NewLRUCache(memory_bytes - (2 * options.write_buffer_size));
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(kFilterBitsPerKey));
  // Whole indexes and filters would not fit a small cache, and be read again for each lookup.
  tables.cache_index_and_filter_blocks = true;
  tables.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  tables.partition_filters = true;
  // Every lookup passes through each fresh table.
  tables.pin_l0_filter_and_index_blocks_in_cache = true;
  tables.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  return options;
}

Result<std::unique_ptr<rocksdb::DB>> OpenRocks(const rocksdb::Options& options,
                                               const std::string& directory) {
  const auto errors = std::make_shared<ResumeOnlyOnRequest>();
  rocksdb::Options watched = options;
  watched.listeners.push_back(errors);
  // With one column family every flush is atomic anyway, and that mode can hang after a failure.
  watched.atomic_flush = false;
  rocksdb::DB* db = nullptr;
  RETURN_IF_ERROR(FromRocks(rocksdb::DB::Open(watched, directory, &db), "opening " + directory));
  return std::make_unique<ResumingDb>(db, errors);
}

Result<void> WriteRocks(rocksdb::DB& db, const rocksdb::WriteOptions& options,
                        rocksdb::WriteBatch& batch) {
  const rocksdb::Status status = db.Write(options, &batch);
  if (status.ok()) return {};
  return FromRocks(status, "writing to " + db.GetName());
}

Result<void> ScanRocks(
    rocksdb::DB& db, std::string_view prefix, std::string_view from,
    const std::function<bool(std::string_view key, std::string_view value)>& visit,
    const rocksdb::Snapshot* snapshot, bool fill_cache) {
  // Without a bound, a scan would step over every deleted row that follows the prefix.
  const std::string end = KeyAfterPrefix(prefix);
  const rocksdb::Slice bound(end);
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  options.fill_cache = fill_cache;
  if (!end.empty()) options.iterate_upper_bound = &bound;

  const std::unique_ptr<rocksdb::Iterator> row(db.NewIterator(options));
  row->Seek(std::max(prefix, from));
  while (row->Valid() && visit(row->key().ToStringView(), row->value().ToStringView())) row->Next();
  if (row->status().ok()) return {};
  return FromRocks(row->status(), "reading " + db.GetName());
}

std::string KeyAfterPrefix(std::string_view prefix) {
  std::string key(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (!key.empty()) key.back() = static_cast<char>(static_cast<std::uint8_t>(key.back()) + 1);
  return key;
}

void AppendSortable(std::int64_t value, std::string& key) {
  AppendBigEndian(static_cast<std::uint64_t>(value) ^ kSortableSignBit, key);
}

std::int64_t LoadSortable(std::string_view key) {
  INVARIANT(key.size() >= kSortableBytes, "a key of {} bytes holds no integer", key.size());
  return static_cast<std::int64_t>(LoadBigEndian<std::uint64_t>(AsBytes(key).data()) ^
                                   kSortableSignBit);
}

}  // namespace weft
