#include "libhdfs/local_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <mutex>

#include "common/fd.h"
#include "common/read_up_to.h"

namespace weft::libhdfs {
namespace {

class LocalFileReader final : public Reader {
 public:
  LocalFileReader(std::string path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}

  Result<std::size_t> Read(MutableBytes into) override {
    const std::scoped_lock lock(mutex_);
    ASSIGN_OR_RETURN(const std::size_t count, ReadAt(position_, into));
    position_ += count;
    return count;
  }

  Result<std::size_t> ReadAt(std::uint64_t offset, MutableBytes into) override {
    const Result<std::size_t> count = ReadUpTo(file_, offset, into);
    return count ? count : count.error().While(path_);
  }

  Result<void> Seek(std::uint64_t offset) override {
    if (offset > length())
      return Fail(Code::kInvalidArgument, "{} ends before byte {}", path_, offset);
    const std::scoped_lock lock(mutex_);
    position_ = offset;
    return {};
  }

  std::uint64_t Tell() const override { return position_; }
  std::uint64_t length() const override { return SizeOfFile(file_.get()); }

 private:
  const std::string path_;
  const Fd file_;
  std::mutex mutex_;  // Guards changes to position_.
  std::atomic<std::uint64_t> position_ = 0;
};

class LocalFileWriter final : public Writer {
 public:
  LocalFileWriter(std::string path, Fd file)
      : path_(std::move(path)), length_(SizeOfFile(file.get())), file_(std::move(file)) {}

  Result<void> Write(ByteView bytes) override {
    const std::scoped_lock lock(mutex_);
    while (!bytes.empty()) {
      const ssize_t count = write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return SystemError(errno, "writing " + path_);
      length_ += count;
      bytes = bytes.subspan(count);
    }
    return {};
  }

  Result<void> Flush(bool to_disk) override {
    const std::scoped_lock lock(mutex_);
    return to_disk ? SyncFile() : Result<void>();
  }

  /// It syncs, since hdfsMove deletes the source next.
  Result<void> Close() override {
    const std::scoped_lock lock(mutex_);
    if (!file_.valid()) return {};
    const Result<void> synced = SyncFile();
    file_.Close();
    return synced;
  }

  std::uint64_t Tell() const override { return length_; }

 private:
  Result<void> SyncFile() const {
    // Pipes and devices have nothing to sync.
    if (fsync(file_.get()) == 0 || errno == EINVAL) return {};
    return SystemError(errno, "syncing " + path_);
  }

  const std::string path_;
  std::atomic<std::uint64_t> length_;
  std::mutex mutex_;  // Guards file_.
  Fd file_;
};

}  // namespace

Result<std::shared_ptr<Reader>> ReadLocalFile(const std::string& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file.valid() || fstat(file.get(), &status) != 0)
    return SystemError(errno, "opening " + path);
  if (S_ISDIR(status.st_mode)) return Fail(Code::kNotFound, "{} is a directory", path);
  return std::make_shared<LocalFileReader>(path, std::move(file));
}

Result<std::shared_ptr<Writer>> WriteLocalFile(const std::string& path, int flags) {
  Fd file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, DEFFILEMODE));
  if (!file.valid()) return SystemError(errno, "opening " + path);
  return std::make_shared<LocalFileWriter>(path, std::move(file));
}

}  // namespace weft::libhdfs
