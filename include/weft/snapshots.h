#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"
#include "weft/types.h"

namespace weft {

struct SnapshottableDirectory {
  FileStatus status;
  std::uint32_t snapshots = 0;
  std::uint32_t max_snapshots = 0;
};

struct SnapshotStatus {
  std::string name;
  std::uint32_t id = 0;
  /// Its path is `DIRECTORY/.snapshot/NAME`, and it was modified when it was taken.
  FileStatus status;
  /// Only on Apache HDFS, which can be set to keep it until the earlier ones have gone.
  bool deleted = false;
};

struct SnapshotChange {
  /// The values are the letters that `hdfs snapshotDiff` prints.
  enum class Kind : char { kCreated = '+', kDeleted = '-', kModified = 'M', kRenamed = 'R' };

  bool operator==(const SnapshotChange&) const = default;

  Kind kind = Kind::kModified;
  std::string path{};      ///< Relative to the snapshottable directory, and empty for that itself.
  std::string new_path{};  ///< Of what was renamed.
};

/// Read-only pictures of directories, which FileSystem reads below `DIRECTORY/.snapshot/NAME`. A
/// call that breaks a rule of snapshots fails with kSnapshot. Thread-safe.
class WEFT_API Snapshots {
 public:
  explicit Snapshots(FileSystem fs) : fs_(std::move(fs)) {}

  /// Takes a superuser. Also provisions the trash, if the NameNode keeps one in such directories.
  Result<void> Allow(std::string_view directory) const;
  /// Takes a superuser, and a directory without snapshots whose `.Trash`, if any, is empty. That is
  /// removed.
  Result<void> Disallow(std::string_view directory) const;
  /// Creates `.Trash`, open to all, in a snapshottable directory, and returns its path.
  Result<std::string> ProvisionTrash(std::string_view directory) const;

  /// Returns the snapshot's path. Without a name, the NameNode makes one of the time.
  Result<std::string> Create(std::string_view directory, std::string_view name = {}) const;
  Result<void> Rename(std::string_view directory, std::string_view from, std::string_view to) const;
  Result<void> Delete(std::string_view directory, std::string_view name) const;

  Result<std::vector<SnapshotStatus>> List(std::string_view directory) const;
  /// Those that this user owns; for a superuser, all.
  Result<std::vector<SnapshottableDirectory>> ListDirectories() const;
  /// What turns one snapshot into another; the empty name stands for the present. `directory` may
  /// lie below the snapshottable one, and paths are then relative to it.
  Result<std::vector<SnapshotChange>> Diff(std::string_view directory, std::string_view from,
                                           std::string_view to) const;

 private:
  FileSystem fs_;
};

}  // namespace weft
