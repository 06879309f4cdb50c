#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weft/checksum_type.h"
#include "weft/ec_policy.h"

namespace weft {

/// HDFS keeps times in milliseconds since 1970.
using FileTime = std::chrono::sys_time<std::chrono::milliseconds>;

enum class FileType : std::uint8_t { kFile, kDirectory, kSymlink };

/// The values are those on the wire.
enum class StorageType : std::uint8_t {
  kDisk = 1,
  kSsd = 2,
  kArchive = 3,
  kRamDisk = 4,
  kProvided = 5,
  kNvdimm = 6,
};

struct FileStatus {
  std::string path;  ///< Absolute, without scheme or authority.
  FileType type = FileType::kFile;
  /// Of a file being written, this may lag behind what InputStream can read.
  std::uint64_t length = 0;
  std::uint16_t mode = 0;  ///< Permission bits and the sticky bit.
  bool has_acl = false;
  bool snapshottable = false;
  bool encrypted = false;  ///< Only on Apache HDFS.
  /// The id of its own or inherited storage policy; 0 if there is none.
  std::uint8_t storage_policy_id = 0;
  std::string owner;
  std::string group;
  FileTime modified;
  FileTime accessed;
  int replication = 0;  ///< 0 for a directory, 1 for a striped file.
  std::uint64_t block_bytes = 0;
  std::uint64_t inode_id = 0;
  /// A striped file's policy, or that which a directory gives to new files.
  std::optional<EcPolicy> ec_policy;

  bool is_directory() const { return type == FileType::kDirectory; }
};

struct ContentSummary {
  std::uint64_t length = 0;
  std::uint64_t files = 0;
  std::uint64_t directories = 0;
  /// With every replica and parity block.
  std::uint64_t stored_bytes = 0;
};

/// What is unset comes from the configuration.
struct CreateOptions {
  bool overwrite = false;
  bool create_parents = true;
  std::uint16_t mode = 0666;  ///< Before `fs.permissions.umask-mode`.
  std::optional<int> replication{};
  std::optional<std::uint64_t> block_bytes{};
  /// The name of an enabled policy, in place of the directory's.
  std::string ec_policy{};
  /// Stores replicas, whatever the directory's policy.
  bool replicate = false;
  /// The name of a storage policy, in place of the directory's.
  std::string storage_policy{};
};

struct AppendOptions {
  /// Leaves the last block as it is, however short. A striped file always gets a new group.
  bool new_block = false;
};

/// The values of `dfs.checksum.combine.mode`.
enum class ChecksumMode : std::uint8_t {
  kMd5Md5Crc,     ///< Depends on the block size, chunk size and policy.
  kCompositeCrc,  ///< The CRC of the file's bytes, whatever their layout.
};

/// As Hadoop's FileChecksum, so that the two can be compared.
struct FileChecksum {
  std::string algorithm;  ///< Such as `MD5-of-0MD5-of-512CRC32C` or `COMPOSITE-CRC32C`.
  std::string bytes;      ///< Raw; `hdfs dfs -checksum` prints them in hexadecimal.

  bool operator==(const FileChecksum&) const = default;
};

struct ReplicaLocation {
  std::string address;  ///< The DataNode's `ip:port` for data transfer.
  std::string host_name;
  std::string rack;
  int index = 0;  ///< In a group, which internal block it holds.
  StorageType storage_type = StorageType::kDisk;
};

/// A block, or a block group of a striped file.
struct BlockLocation {
  std::int64_t block_id = 0;
  std::uint64_t generation_stamp = 0;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  bool corrupt = false;
  std::vector<ReplicaLocation> replicas;
};

struct ServerDefaults {
  std::uint64_t block_bytes = 0;
  int replication = 0;
  ChecksumType checksum_type = ChecksumType::kCrc32c;
  std::uint32_t chunk_bytes = 0;
  /// Zero if the server leaves the trash to each client's `fs.trash.interval`.
  std::chrono::minutes trash_interval{};
};

}  // namespace weft
