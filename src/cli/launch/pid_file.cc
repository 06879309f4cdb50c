#include "cli/launch/pid_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <thread>

namespace weft::cli {
namespace {

// A record lock, since the kernel then names its holder, and no child inherits it.
constexpr struct flock kWholeFile{.l_type = F_WRLCK, .l_whence = SEEK_SET};

std::optional<pid_t> LockHolder(const Fd& fd) {
  struct flock lock = kWholeFile;
  if (fcntl(fd.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

bool AwaitUnlocked(const Fd& fd, Duration patience) {
  const Instant deadline = SystemClock().Now() + patience;
  while (LockHolder(fd)) {
    if (SystemClock().Now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace

Result<std::unique_ptr<PidFile>> PidFile::Claim(const std::string& path) {
  // A process that was just killed takes a moment to let go.
  constexpr auto kDyingTime = std::chrono::seconds(1);
  while (true) {
    // The default directory is shared, where another user could have planted a link.
    Fd fd(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644));
    if (!fd.valid()) return SystemError(errno, "writing the pid file " + path);
    if (!AwaitUnlocked(fd, kDyingTime)) {
      return Fail(Code::kAlreadyExists, "it is running as process {} ({}). Stop it first.",
                  LockHolder(fd).value_or(0), path);
    }
    struct flock lock = kWholeFile;
    if (fcntl(fd.get(), F_SETLK, &lock) != 0) {
      if (errno == EAGAIN || errno == EACCES) continue;
      return SystemError(errno, "locking the pid file " + path);
    }
    // Its last holder may have removed it since it was opened.
    struct stat status{};
    if (fstat(fd.get(), &status) == 0 && status.st_nlink == 0) continue;

    const std::string line = fmt::format("{}\n", getpid());
    if (ftruncate(fd.get(), 0) != 0 || write(fd.get(), line.data(), line.size()) < 0) {
      return SystemError(errno, "writing the pid file " + path);
    }
    return std::unique_ptr<PidFile>(new PidFile(path, std::move(fd)));
  }
}

PidFile::~PidFile() { unlink(path_.c_str()); }

Result<WatchedDaemon> WatchedDaemon::Of(const std::string& pid_file) {
  Fd fd(open(pid_file.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!fd.valid()) return SystemError(errno, "reading the pid file " + pid_file);
  return WatchedDaemon(std::move(fd));
}

std::optional<pid_t> WatchedDaemon::pid() const { return LockHolder(fd_); }

Result<void> WatchedDaemon::Signal(int signal) const {
  const auto target = pid();
  if (!target) return {};
  // The kernel gives 0 for a holder in another pid namespace, which kill would take for our group.
  if (*target <= 0) return Fail(Code::kPermissionDenied, "it runs in another pid namespace");
  if (kill(*target, signal) == 0 || errno == ESRCH) return {};
  return SystemError(errno, fmt::format("signalling process {}", *target));
}

bool WatchedDaemon::AwaitEnd(Duration patience) const { return AwaitUnlocked(fd_, patience); }

}  // namespace weft::cli
