#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "common/result.h"

namespace weft {

/// An open file. Calls may run concurrently; errors name the path. Nothing is durable before Sync,
/// and a new name not before Disk::SyncDirectory.
class File {
 public:
  virtual ~File() = default;

  /// Fills `into`, or fails with kIo if the file ends first.
  virtual Result<void> ReadAt(std::uint64_t offset, MutableBytes into) const = 0;
  /// A failure (kNoSpace on a full disk) may leave part of the bytes written.
  virtual Result<void> WriteAt(std::uint64_t offset, ByteView bytes) = 0;
  virtual Result<std::uint64_t> Size() const = 0;
  virtual Result<void> Truncate(std::uint64_t size) = 0;
  /// Makes the bytes and the size durable. After a failure, assume that unsynced bytes are gone.
  virtual Result<void> Sync() = 0;
  /// Starts writing a range to the device without waiting, so that a later Sync is short.
  virtual void StartWriteback(std::uint64_t offset, std::uint64_t length) = 0;
  /// Takes an exclusive lock until this File closes; kAlreadyExists if another holds it.
  virtual Result<void> Lock() = 0;
  /// For reading only, as by sendfile.
  virtual int descriptor() const = 0;
};

enum class OpenMode : std::uint8_t {
  kRead,
  kReadWrite,  ///< The file must exist.
  kCreateNew,  ///< The file must not exist.
  kOpenOrCreate,
};

struct DiskSpace {
  std::uint64_t capacity_bytes = 0;
  std::uint64_t available_bytes = 0;
  /// Equal for paths on one file system.
  std::uint64_t device = 0;
};

/// The file system as daemons use it, passed in so that a test can fill it or cut its power.
/// What it creates is private to the user. Thread-safe.
class Disk {
 public:
  virtual ~Disk() = default;

  virtual Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) = 0;
  virtual Result<bool> Exists(const std::string& path) = 0;
  /// Names, sorted.
  virtual Result<std::vector<std::string>> List(const std::string& directory) = 0;
  /// Creates what is missing of the path, durably.
  virtual Result<void> CreateDirectories(const std::string& path) = 0;
  virtual Result<void> Rename(const std::string& from, const std::string& to) = 0;
  /// Removes a file or a whole tree; succeeds if there is none.
  virtual Result<void> Remove(const std::string& path) = 0;
  virtual Result<void> SyncDirectory(const std::string& directory) = 0;
  virtual Result<DiskSpace> Space(const std::string& path) = 0;
};

Disk& LocalDisk();

Result<std::string> ReadWholeFile(Disk& disk, const std::string& path);

/// Durable on return. A crash leaves the old contents or the new, never a mix.
Result<void> ReplaceFile(Disk& disk, const std::string& path, std::string_view contents);

/// Creates `directory` if need be and keeps other daemons out of it while the File lives.
Result<std::unique_ptr<File>> LockDirectory(Disk& disk, const std::string& directory);

}  // namespace weft
