#pragma once

#include <cstdint>
#include <string_view>

namespace rocksdb {
class Env;
}

// RocksDB's files, made to come through a power cut that stores unsynced sectors in any order.
//
// RocksDB takes such a tear in a log for damage, and some damage for the log's end. So beside each
// guarded log, `<name>.synced` records how much of it has been synced. Damage within that part is
// refused as corruption; damage after it ends the log. See docs/formats/rocksdb-logs.md.
namespace weft {

enum class GuardedLogs : std::uint8_t { kManifest, kManifestAndWriteAhead };

/// Never destroyed, as a database on a disk that hangs is left open.
rocksdb::Env* RocksEnv(GuardedLogs guarded);

/// A file that is durably in a database's directory before it opens without the torn end of a
/// write-ahead log. That end may have been synced after all, and then have rotted. The database's
/// owner removes the file.
inline constexpr std::string_view kTornLogNote = "TORN";

}  // namespace weft
