#include "cli/files/local_streams.h"

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "cli/files/crc_file.h"
#include "cli/files/interruption.h"
#include "common/fd.h"
#include "common/host.h"

namespace weft::cli {
namespace {

// Small, so that the cluster's side of a copy chooses the buffer.
constexpr std::size_t kLocalPreferredBytes = 4 * kKiB;
// Leaves room within NAME_MAX for what makes the name temporary.
constexpr std::size_t kMaxTemporaryStemBytes = 200;

class DescriptorSource final : public Source {
 public:
  DescriptorSource(int descriptor, std::string shown, Fd owned = {})
      : descriptor_(descriptor), shown_(std::move(shown)), owned_(std::move(owned)) {}

  Result<std::size_t> Read(MutableBytes into) override {
    std::size_t filled = 0;
    // What has been taken from a pipe is nowhere else, so an interruption must not drop it.
    while (filled < into.size() && CheckNotInterrupted()) {
      const ssize_t count = ::read(descriptor_, into.data() + filled, into.size() - filled);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return LocalError(errno, shown_);
      if (count > 0) filled += count;
    }
    return filled;
  }

  std::size_t preferred_bytes() const override { return kLocalPreferredBytes; }

 private:
  int descriptor_;
  std::string shown_;
  Fd owned_;
};

Result<void> WriteToDescriptor(int descriptor, ByteView bytes, std::string_view shown) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EPIPE) return Error(Code::kIo, "Unable to write to output stream.");
    if (count < 0 && errno != EINTR) return LocalError(errno, shown);
    if (count > 0) bytes = bytes.subspan(count);
    if (!bytes.empty()) RETURN_IF_ERROR(CheckNotInterrupted());
  }
  return {};
}

class DescriptorSink final : public Sink {
 public:
  DescriptorSink(int descriptor, std::string shown, Fd owned = {})
      : descriptor_(descriptor), shown_(std::move(shown)), owned_(std::move(owned)) {}

  Result<void> Write(ByteView bytes) override {
    return WriteToDescriptor(descriptor_, bytes, shown_);
  }
  Result<void> Commit() override { return {}; }
  std::size_t preferred_bytes() const override { return kLocalPreferredBytes; }

 private:
  int descriptor_;
  std::string shown_;
  Fd owned_;
};

class LocalSink final : public Sink {
 public:
  LocalSink(Fd fd, Entry target, std::string temporary)
      : fd_(std::move(fd)), target_(std::move(target)), temporary_(std::move(temporary)) {}

  ~LocalSink() override {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  Result<void> Write(ByteView bytes) override {
    return WriteToDescriptor(fd_.get(), bytes, target_.shown);
  }

  Result<void> Commit() override {
    // Without the sync, a power cut could leave neither the old contents nor the new.
    if ((target_.exists && ::fdatasync(fd_.get()) != 0) || ::close(fd_.Release()) != 0 ||
        Rename() != 0) {
      return LocalError(errno, target_.shown);
    }
    temporary_.clear();
    RemoveLocalCrcFileOf(target_.path);
    return {};
  }

  std::size_t preferred_bytes() const override { return kLocalPreferredBytes; }

 private:
  // Spares a file that appeared during the copy, where the file system can.
  int Rename() const {
    const char* from = temporary_.c_str();
    const char* to = target_.path.c_str();
    if (!target_.exists) {
      const int outcome = ::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
      if (outcome == 0 || errno != EINVAL) return outcome;
    }
    return std::rename(from, to);
  }

  Fd fd_;
  Entry target_;
  std::string temporary_;  // Empty once it is renamed.
};

}  // namespace

Result<std::unique_ptr<Source>> OpenLocalFile(const Entry& file) {
  Fd fd(::open(file.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd.valid()) return LocalError(errno, file.shown);
  const int descriptor = fd.get();
  return std::make_unique<DescriptorSource>(descriptor, file.shown, std::move(fd));
}

Result<std::unique_ptr<Sink>> CreateLocalFile(const Entry& file, const SinkOptions& options) {
  if (file.is_special && options.direct) {
    Fd fd(::open(file.path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!fd.valid()) return LocalError(errno, file.shown);
    const int descriptor = fd.get();
    return std::make_unique<DescriptorSink>(descriptor, file.shown, std::move(fd));
  }
  // The rename would put a plain file in place of, say, /dev/null.
  if (file.is_special) return Fail(Code::kInvalidArgument, "`{}': Not a regular file", file.shown);
  Entry target = file;
  std::uint16_t mode = options.mode;
  if (target.exists) {
    // A link stays a link, and a private file stays private.
    std::error_code error;
    target.path = std::filesystem::canonical(file.path, error);
    if (error) return LocalError(error.value(), file.shown);
    mode &= file.status.mode;
  }
  std::string temporary =
      JoinPath(ParentPath(target.path),
               fmt::format("{}.{}{}", BaseName(target.path).substr(0, kMaxTemporaryStemBytes),
                           absl::BytesToHexString(RandomBytes(4)), kCopyingSuffix));
  Fd fd(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!fd.valid()) return LocalError(errno, file.shown);
  return std::make_unique<LocalSink>(std::move(fd), std::move(target), std::move(temporary));
}

std::unique_ptr<Source> StandardInput() {
  return std::make_unique<DescriptorSource>(STDIN_FILENO, "standard input");
}

std::unique_ptr<Sink> StandardOutput() {
  return std::make_unique<DescriptorSink>(STDOUT_FILENO, "standard output");
}

Error LocalError(int number, std::string_view shown) {
  return SystemError(number, fmt::format("`{}'", shown));
}

}  // namespace weft::cli
