#pragma once

#include <rocksdb/db.h>
#include <rocksdb/options.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/result.h"

// What the daemons' RocksDB databases share. Include it from source files only.
namespace weft {

/// Success, or "`activity`: <RocksDB's reason>" as kNoSpace, kChecksum (corruption) or kIo.
Result<void> FromRocks(const rocksdb::Status& status, std::string_view activity);

/// Creates a missing database, keeps no info log, preallocates nothing, filters point
/// lookups, and holds write buffers and cache, indexes included, to about `memory_bytes`.
rocksdb::Options RocksOptions(std::size_t memory_bytes);

/// RocksDB refuses all writes once its disk has been full. In the database that this returns, the
/// first Write or Flush after there is room again, for the write buffers and a little more,
/// succeeds; or, if the disk filled just as a flush began, asks for a restart. The empty key is
/// reserved.
Result<std::unique_ptr<rocksdb::DB>> OpenRocks(const rocksdb::Options& options,
                                               const std::string& directory);

/// Applies the batch atomically. Make every change through this: DB::Put does not resume.
Result<void> WriteRocks(rocksdb::DB& db, const rocksdb::WriteOptions& options,
                        rocksdb::WriteBatch& batch);

/// Visits the rows whose keys start with `prefix` and are not below `from`, in order, until `visit`
/// returns false. The views last for the call. Without a snapshot it reads the latest state. A long
/// walk should not fill the cache, where it would displace what lookups need.
Result<void> ScanRocks(
    rocksdb::DB& db, std::string_view prefix, std::string_view from,
    const std::function<bool(std::string_view key, std::string_view value)>& visit,
    const rocksdb::Snapshot* snapshot = nullptr, bool fill_cache = true);

/// The lowest key above all that start with `prefix`; empty if there is none.
std::string KeyAfterPrefix(std::string_view prefix);

inline constexpr std::size_t kSortableBytes = 8;

/// Appends eight bytes that sort, bytewise, as the signed values do.
void AppendSortable(std::int64_t value, std::string& key);

/// Reads them back from the start of `key`, which must hold at least kSortableBytes.
std::int64_t LoadSortable(std::string_view key);

}  // namespace weft
