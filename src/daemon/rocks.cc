#include "daemon/rocks.h"

#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>

#include "common/bytes.h"

namespace weft {
namespace {

constexpr std::uint64_t kSortableSignBit = std::uint64_t{1} << 63U;
constexpr double kFilterBitsPerKey = 10;
constexpr int kMaxOpenTables = 512;

// RocksDB's own recovery from a full disk polls every five seconds, waits for room for whole write
// buffers, and makes Resume fail meanwhile.
class ResumeOnlyOnRequest final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* automatically) override {
    *automatically = false;
  }
};

// The lowest key above all that start with `prefix`; empty if there is none.
std::string KeyAfterPrefix(std::string_view prefix) {
  std::string key(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (!key.empty()) key.back() = static_cast<char>(static_cast<std::uint8_t>(key.back()) + 1);
  return key;
}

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
  options.create_if_missing = true;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.max_log_file_size = kMiB;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.allow_fallocate = false;
  options.max_manifest_file_size = 16 * kMiB;
  options.max_open_files = kMaxOpenTables;
  options.max_file_opening_threads = 1;
  options.compression = rocksdb::kLZ4Compression;
  options.write_buffer_size = memory_bytes / 4;
  options.max_write_buffer_number = 2;
  options.listeners.push_back(std::make_shared<ResumeOnlyOnRequest>());

  rocksdb::BlockBasedTableOptions tables;
  tables.block_cache = rocksdb::NewLRUCache(memory_bytes / 2);
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(kFilterBitsPerKey));
  // Whole indexes and filters would not fit a small cache, and be read again for each lookup.
  tables.cache_index_and_filter_blocks = true;
  tables.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  tables.partition_filters = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  return options;
}

Result<std::unique_ptr<rocksdb::DB>> OpenRocks(const rocksdb::Options& options,
                                               const std::string& directory) {
  rocksdb::DB* db = nullptr;
  RETURN_IF_ERROR(FromRocks(rocksdb::DB::Open(options, directory, &db), "opening " + directory));
  return std::unique_ptr<rocksdb::DB>(db);
}

Result<void> WriteRocks(rocksdb::DB& db, const rocksdb::WriteOptions& options,
                        rocksdb::WriteBatch& batch) {
  rocksdb::Status status = db.Write(options, &batch);
  if (status.IsNoSpace() && db.Resume().ok()) status = db.Write(options, &batch);
  if (status.ok()) return {};
  return FromRocks(status, "writing to " + db.GetName());
}

Result<void> ScanRocks(
    rocksdb::DB& db, std::string_view prefix, std::string_view from,
    const std::function<bool(std::string_view key, std::string_view value)>& visit) {
  // Without a bound, a scan would step over every deleted row that follows the prefix.
  const std::string end = KeyAfterPrefix(prefix);
  const rocksdb::Slice bound(end);
  rocksdb::ReadOptions options;
  if (!end.empty()) options.iterate_upper_bound = &bound;

  const std::unique_ptr<rocksdb::Iterator> row(db.NewIterator(options));
  row->Seek(std::max(prefix, from));
  while (row->Valid() && visit(row->key().ToStringView(), row->value().ToStringView())) row->Next();
  if (row->status().ok()) return {};
  return FromRocks(row->status(), "reading " + db.GetName());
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
