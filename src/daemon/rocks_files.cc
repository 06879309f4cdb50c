#include "daemon/rocks_files.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "common/disk.h"
#include "ec/checksum.h"

namespace weft {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

IOStatus ToRocks(const Result<void>& outcome) {
  if (outcome) return IOStatus::OK();
  const Error& error = outcome.error();
  if (error.code() == Code::kNoSpace) return IOStatus::NoSpace(error.message());
  if (error.code() == Code::kChecksum) return IOStatus::Corruption(error.message());
  return IOStatus::IOError(error.message());
}

std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/')); }

bool IsManifest(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("MANIFEST-") && name.find('.') == std::string_view::npos;
}

/// How much of a log, in RocksDB's format, is a run of sound fragments.
std::size_t IntactLogBytes(std::string_view log) {
  constexpr std::size_t kBlockBytes = 32 * kKiB;
  constexpr std::size_t kHeaderBytes = 7;  // A masked CRC32C of all from the type on, length, type.
  constexpr std::uint32_t kCrcMask = 0xa282ead8;
  static_assert(std::endian::native == std::endian::little, "as the headers are");
  std::size_t at = 0;
  while (at < log.size()) {
    const std::size_t room = kBlockBytes - (at % kBlockBytes);
    const std::string_view rest = log.substr(at, room);
    if (room < kHeaderBytes) {
      at += rest.size();
      continue;
    }
    if (rest.size() < kHeaderBytes) break;
    std::uint32_t crc = 0;
    std::uint16_t length = 0;
    std::memcpy(&crc, rest.data(), sizeof(crc));
    std::memcpy(&length, &rest[sizeof(crc)], sizeof(length));
    if (kHeaderBytes + length > rest.size()) break;
    const std::uint32_t found = ec::Crc32c(AsBytes(rest.substr(kHeaderBytes - 1, 1 + length)));
    if (std::rotr(found, 15) + kCrcMask != crc) break;
    at += kHeaderBytes + length;
  }
  return at;
}

/// The record of how much of one log has been synced. It may lag, but is never ahead.
class SyncMark {
 public:
  static std::string PathFor(const std::string& log) { return log + ".synced"; }

  /// For a log that is about to be created.
  Result<void> Begin(const std::string& log) {
    ASSIGN_OR_RETURN(file_, LocalDisk().Open(PathFor(log), OpenMode::kOpenOrCreate));
    // A crash can leave the mark of a log whose number is then used again.
    ASSIGN_OR_RETURN(const std::uint64_t stale_bytes, file_->Size());
    return Set(0, /*durably=*/stale_bytes > 0);
  }

  Result<void> Set(std::uint64_t bytes, bool durably) {
    RETURN_IF_ERROR(file_->WriteAt(0, AsBytes(Encode(bytes))));
    return durably ? file_->Sync() : Result<void>();
  }

  /// Zero if it never reached the disk.
  static Result<std::uint64_t> Read(const std::string& log) {
    const Result<std::string> stored = ReadWholeFile(LocalDisk(), PathFor(log));
    if (!stored && stored.error().code() != Code::kNotFound) return stored.error();
    if (!stored || stored->size() < sizeof(std::uint64_t)) return 0;
    const auto bytes = LoadBigEndian<std::uint64_t>(AsBytes(*stored).data());
    return *stored == Encode(bytes) ? bytes : 0;
  }

 private:
  static std::string Encode(std::uint64_t bytes) {
    std::string stored;
    AppendBigEndian(bytes, stored);
    AppendBigEndian(ec::Crc32c(AsBytes(stored)), stored);
    return stored;
  }

  std::unique_ptr<File> file_;
};

class MarkedLog final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  MarkedLog(std::unique_ptr<FSWritableFile> log, SyncMark mark, bool is_manifest)
      : FSWritableFileOwnerWrapper(std::move(log)),
        mark_(std::move(mark)),
        is_manifest_(is_manifest) {}

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const std::uint64_t bytes = GetFileSize(options, debug);
    IOStatus status = target()->Sync(options, debug);
    // No later sync stores what a failed one has lost.
    if (!status.ok()) has_failed_ = true;
    if (has_failed_) return status;
    // RocksDB deletes files on the word of a manifest's record, so that must never pass for torn.
    // A second sync of a write-ahead log would double the cost of each commit.
    return ToRocks(mark_.Set(bytes, /*durably=*/is_manifest_));
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

 private:
  SyncMark mark_;
  const bool is_manifest_;
  bool has_failed_ = false;
};

class IntactLog final : public rocksdb::FSSequentialFile {
 public:
  explicit IntactLog(std::string bytes) : bytes_(std::move(bytes)), unread_(bytes_) {}

  IOStatus Read(std::size_t count, const IOOptions& /*options*/, rocksdb::Slice* result,
                char* scratch, IODebugContext* /*debug*/) override {
    *result = {scratch, unread_.copy(scratch, count)};
    return Skip(count);
  }

  IOStatus Skip(std::uint64_t count) override {
    unread_.remove_prefix(std::min(count, unread_.size()));
    return IOStatus::OK();
  }

 private:
  const std::string bytes_;
  std::string_view unread_;
};

/// Drops the torn end of `log`, which was read from `path` when `synced` bytes were known to be so.
Result<void> DropTornEnd(const std::string& path, std::uint64_t synced, std::string& log) {
  const std::size_t intact = IntactLogBytes(log);
  if (intact < synced) {
    return Fail(Code::kChecksum, "{} is damaged at byte {}, of {} that were synced", path, intact,
                synced);
  }
  if (intact < log.size() && !IsManifest(path)) {
    RETURN_IF_ERROR(
        ReplaceFile(LocalDisk(), fmt::format("{}/{}", FolderOf(path), kTornLogNote), ""));
  }
  log.resize(intact);
  return {};
}

class GuardedFiles final : public rocksdb::FileSystemWrapper {
 public:
  explicit GuardedFiles(GuardedLogs guarded)
      : FileSystemWrapper(FileSystem::Default()), guarded_(guarded) {}

  const char* Name() const override { return "GuardedFiles"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    if (!Guards(path)) return target()->NewWritableFile(path, options, file, debug);
    SyncMark mark;
    IOStatus status = ToRocks(mark.Begin(path));
    if (status.ok()) status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) {
      *file = std::make_unique<MarkedLog>(std::move(*file), std::move(mark), IsManifest(path));
    }
    return status;
  }

  IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             IODebugContext* debug) override {
    if (!Guards(path)) return target()->NewSequentialFile(path, options, file, debug);
    // The mark first, since a checkpoint copies a manifest that is in use.
    const Result<std::uint64_t> synced = SyncMark::Read(path);
    if (!synced) return ToRocks(synced.error());
    std::string log;
    IOStatus status = rocksdb::ReadFileToString(target(), path, &log);
    if (status.ok()) status = ToRocks(DropTornEnd(path, *synced, log));
    if (status.ok()) *file = std::make_unique<IntactLog>(std::move(log));
    return status;
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    if (Guards(path)) {
      if (IOStatus status = ToRocks(LocalDisk().Remove(SyncMark::PathFor(path))); !status.ok()) {
        return status;
      }
    }
    return target()->DeleteFile(path, options, debug);
  }

  // RocksDB renames CURRENT into place before it syncs the names of the files that CURRENT leads
  // to. A file system that kept only the rename would leave a database that cannot be opened.
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    if (to.ends_with("/CURRENT")) {
      if (IOStatus status = ToRocks(LocalDisk().SyncDirectory(FolderOf(to))); !status.ok()) {
        return status;
      }
    }
    return target()->RenameFile(from, to, options, debug);
  }

 private:
  bool Guards(std::string_view path) const {
    return IsManifest(path) ||
           (guarded_ == GuardedLogs::kManifestAndWriteAhead && path.ends_with(".log"));
  }

  const GuardedLogs guarded_;
};

}  // namespace

rocksdb::Env* RocksEnv(GuardedLogs guarded) {
  const auto make = [](GuardedLogs logs) {
    return rocksdb::NewCompositeEnv(std::make_shared<GuardedFiles>(logs)).release();
  };
  static const std::array envs = {make(GuardedLogs::kManifest),
                                  make(GuardedLogs::kManifestAndWriteAhead)};
  return envs.at(static_cast<std::size_t>(guarded));
}

}  // namespace weft
