#include "common/disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "common/fd.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

/// Reads errno before building the message can change it.
Error LastError(std::string_view verb, const std::string& path) {
  const int number = errno;
  return SystemError(number, fmt::format("{} {}", verb, path));
}

class LocalFile final : public File {
 public:
  LocalFile(Fd fd, std::string path) : fd_(std::move(fd)), path_(std::move(path)) {}

  Result<void> ReadAt(std::uint64_t offset, MutableBytes into) const override {
    while (!into.empty()) {
      const ssize_t count = pread(fd_.get(), into.data(), into.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return LastError("reading", path_);
      if (count == 0) return Fail(Code::kIo, "reading {}: it ends before byte {}", path_, offset);
      into = into.subspan(count);
      offset += count;
    }
    return {};
  }

  Result<void> WriteAt(std::uint64_t offset, ByteView bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          pwrite(fd_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return LastError("writing", path_);
      bytes = bytes.subspan(count);
      offset += count;
    }
    return {};
  }

  Result<std::uint64_t> Size() const override {
    struct stat status{};
    if (fstat(fd_.get(), &status) != 0) return LastError("measuring", path_);
    return status.st_size;
  }

  Result<void> Truncate(std::uint64_t size) override {
    if (ftruncate(fd_.get(), static_cast<off_t>(size)) != 0) return LastError("truncating", path_);
    return {};
  }

  Result<void> Sync() override {
    if (fdatasync(fd_.get()) != 0) return LastError("syncing", path_);
    return {};
  }

  void StartWriteback(std::uint64_t offset, std::uint64_t length) override {
    // Only a hint: Sync reports any failure.
    sync_file_range(fd_.get(), static_cast<off_t>(offset), static_cast<off_t>(length),
                    SYNC_FILE_RANGE_WRITE);
  }

  Result<void> Lock() override {
    if (flock(fd_.get(), LOCK_EX | LOCK_NB) == 0) return {};
    if (errno != EWOULDBLOCK) return LastError("locking", path_);
    return Fail(Code::kAlreadyExists, "{} is locked by another process", path_);
  }

  int descriptor() const override { return fd_.get(); }

 private:
  const Fd fd_;
  const std::string path_;
};

int OpenFlags(OpenMode mode) {
  switch (mode) {
    case OpenMode::kRead:
      return O_RDONLY;
    case OpenMode::kReadWrite:
      return O_RDWR;
    case OpenMode::kCreateNew:
      return O_RDWR | O_CREAT | O_EXCL;
    case OpenMode::kOpenOrCreate:
      break;
  }
  return O_RDWR | O_CREAT;
}

std::string ParentOf(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

class PosixDisk final : public Disk {
 public:
  Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override {
    Fd fd(open(path.c_str(), OpenFlags(mode) | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!fd.valid()) return LastError("opening", path);
    return std::make_unique<LocalFile>(std::move(fd), path);
  }

  Result<bool> Exists(const std::string& path) override {
    if (access(path.c_str(), F_OK) == 0) return true;
    if (errno == ENOENT) return false;
    return LastError("looking for", path);
  }

  Result<std::vector<std::string>> List(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) return SystemError(error.value(), "listing " + directory);
    std::ranges::sort(names);
    return names;
  }

  Result<void> CreateDirectories(const std::string& path) override {
    if (std::error_code unknown; fs::is_directory(path, unknown)) return {};
    const std::string parent = ParentOf(path);
    if (parent != path) RETURN_IF_ERROR(CreateDirectories(parent));
    const bool made = mkdir(path.c_str(), S_IRWXU) == 0;
    if (!made) {
      if (errno != EEXIST) return LastError("creating", path);
      if (std::error_code unknown; !fs::is_directory(path, unknown)) {
        return SystemError(ENOTDIR, "creating " + path);
      }
    }
    Result<void> synced = SyncDirectory(parent);
    // Left in place, it would pass for durable at the next attempt.
    if (!synced && made) rmdir(path.c_str());
    return synced;
  }

  Result<void> Rename(const std::string& from, const std::string& to) override {
    if (rename(from.c_str(), to.c_str()) != 0) return LastError("renaming", from);
    return {};
  }

  Result<void> Remove(const std::string& path) override {
    if (unlink(path.c_str()) == 0 || errno == ENOENT) return {};
    if (errno != EISDIR) return LastError("removing", path);
    std::error_code error;
    fs::remove_all(path, error);
    if (error) return SystemError(error.value(), "removing " + path);
    return {};
  }

  Result<void> SyncDirectory(const std::string& directory) override {
    const Fd fd(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!fd.valid() || fsync(fd.get()) != 0) return LastError("syncing", directory);
    return {};
  }

  Result<DiskSpace> Space(const std::string& path) override {
    struct statvfs volume{};
    struct stat status{};
    if (statvfs(path.c_str(), &volume) != 0 || stat(path.c_str(), &status) != 0) {
      return LastError("measuring", path);
    }
    return DiskSpace{.capacity_bytes = volume.f_blocks * volume.f_frsize,
                     .available_bytes = volume.f_bavail * volume.f_frsize,
                     .device = status.st_dev};
  }
};

}  // namespace

Disk& LocalDisk() {
  static PosixDisk disk;
  return disk;
}

Result<std::string> ReadWholeFile(Disk& disk, const std::string& path) {
  ASSIGN_OR_RETURN(const auto file, disk.Open(path, OpenMode::kRead));
  ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
  constexpr std::size_t kMaxWholeFileBytes = 256 * kMiB;
  if (size > kMaxWholeFileBytes) {
    return Fail(Code::kInvalidArgument, "{} has {} bytes, past the limit of {}", path, size,
                kMaxWholeFileBytes);
  }
  std::string contents(size, '\0');
  RETURN_IF_ERROR(file->ReadAt(0, AsMutableBytes(contents)));
  return contents;
}

Result<void> ReplaceFile(Disk& disk, const std::string& path, std::string_view contents) {
  const std::string draft = path + ".tmp";
  ASSIGN_OR_RETURN(const auto file, disk.Open(draft, OpenMode::kOpenOrCreate));
  RETURN_IF_ERROR(file->Truncate(0));
  RETURN_IF_ERROR(file->WriteAt(0, AsBytes(contents)));
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(disk.Rename(draft, path));
  return disk.SyncDirectory(ParentOf(path));
}

Result<std::unique_ptr<File>> LockDirectory(Disk& disk, const std::string& directory) {
  RETURN_IF_ERROR(disk.CreateDirectories(directory));
  ASSIGN_OR_RETURN(auto lock, disk.Open(directory + "/in_use.lock", OpenMode::kOpenOrCreate));
  RETURN_IF_ERROR(lock->Lock());
  return lock;
}

}  // namespace weft
