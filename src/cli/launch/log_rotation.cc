#include "cli/launch/log_rotation.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "cli/launch/open_file.h"
#include "common/bytes.h"
#include "common/log.h"

namespace weft::cli {
namespace {

constexpr auto kLogCheckPeriod = std::chrono::seconds(1);
constexpr std::int64_t kMaxLogBackups = 1000;

class LogRotation {
 public:
  LogRotation(std::string path, int descriptor, std::uint64_t max_bytes, std::int64_t backups)
      : path_(std::move(path)), descriptor_(descriptor), max_bytes_(max_bytes), backups_(backups) {}

  void operator()() {
    const Result<void> outcome = RotateIfDue();
    if (!outcome && !failing_) LogWarning("cannot rotate the log: {}", outcome.error().message());
    failing_ = !outcome;
  }

 private:
  std::string Generation(std::int64_t age) const {
    return age == 0 ? path_ : fmt::format("{}.{}", path_, age);
  }

  Result<void> MakeRoom() const {
    // Only up to the first gap, so that an attempt that keeps failing costs one backup at most.
    std::int64_t age = 1;
    while (age < backups_ && access(Generation(age).c_str(), F_OK) == 0) ++age;
    for (; age > 0; --age) {
      const std::string from = Generation(age - 1);
      if (std::rename(from.c_str(), Generation(age).c_str()) != 0) {
        const int failure = errno;
        return SystemError(failure, "renaming " + from);
      }
    }
    return {};
  }

  Result<void> RotateIfDue() const {
    struct stat written{};
    if (fstat(descriptor_, &written) != 0 || !S_ISREG(written.st_mode)) return {};
    if (IsFileAt(path_, descriptor_)) {
      if (std::cmp_less(written.st_size, max_bytes_)) return {};
      RETURN_IF_ERROR(MakeRoom());
    }
    ASSIGN_OR_RETURN(const Fd fresh, OpenLog(path_));
    CopyMode(descriptor_, fresh.get());
    const bool standard = descriptor_ == STDERR_FILENO;
    if (standard) dup2(fresh.get(), STDOUT_FILENO);
    dup3(fresh.get(), descriptor_, standard ? 0 : O_CLOEXEC);
    return {};
  }

  std::string path_;
  int descriptor_;
  std::uint64_t max_bytes_;
  std::int64_t backups_;
  bool failing_ = false;
};

}  // namespace

Result<Fd> OpenLog(const std::string& path) {
  Fd log(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640));
  if (!log.valid()) return SystemError(errno, "writing the log " + path);
  return log;
}

Result<std::unique_ptr<PeriodicTask>> KeepRotatingLog(std::string path, const Config& config,
                                                      int descriptor) {
  // The defaults are those of Hadoop's log4j.properties.
  ASSIGN_OR_RETURN(const std::uint64_t max_bytes, config.GetBytes("weft.log.max.size", 256 * kMiB));
  if (max_bytes < kKiB) {
    return Fail(Code::kInvalidArgument, "weft.log.max.size is {} bytes; the least is 1k",
                max_bytes);
  }
  ASSIGN_OR_RETURN(const std::int64_t backups,
                   config.GetInt("weft.log.backups", 20, 1, kMaxLogBackups));
  LogRotation rotation(std::move(path), descriptor, max_bytes, backups);
  // Also now, for a daemon that never lives to the first check.
  rotation();
  return std::make_unique<PeriodicTask>("log-rotation", kLogCheckPeriod, std::move(rotation));
}

}  // namespace weft::cli
