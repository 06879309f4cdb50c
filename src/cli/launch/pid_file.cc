#include "cli/launch/pid_file.h"

#include <fcntl.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "cli/launch/open_file.h"
#include "common/log.h"

namespace weft::cli {
namespace {

// Record locks, since the kernel then names the holder, and no child inherits one. Anyone may take
// a reader's, so only a writer's marks a daemon.
constexpr struct flock kWritersLock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
constexpr struct flock kReadersLock{.l_type = F_RDLCK, .l_whence = SEEK_SET};

// The default directory is shared, where another user could have planted a link or a pipe.
constexpr int kPidFileFlags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

std::optional<pid_t> WhoPrevents(struct flock lock, const Fd& fd) {
  if (fcntl(fd.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

bool AwaitPossible(const struct flock& lock, const Fd& fd, Duration patience) {
  const Instant deadline = SystemClock().Now() + patience;
  while (WhoPrevents(lock, fd)) {
    if (SystemClock().Now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

Result<Fd> LockAndWritePid(const std::string& path) {
  // A process that was just killed takes a moment to let go.
  constexpr auto kDyingTime = std::chrono::seconds(1);
  while (true) {
    Fd fd(open(path.c_str(), O_RDWR | O_CREAT | kPidFileFlags, 0644));
    if (!fd.valid()) return SystemError(errno, "writing the pid file " + path);
    if (!AwaitPossible(kWritersLock, fd, kDyingTime)) {
      return Fail(Code::kAlreadyExists, "it is running as process {} ({}). Stop it first.",
                  WhoPrevents(kWritersLock, fd).value_or(0), path);
    }
    if (fcntl(fd.get(), F_SETLK, &kWritersLock) != 0) {
      if (errno == EAGAIN || errno == EACCES) continue;
      return SystemError(errno, "locking the pid file " + path);
    }
    // Its last holder may have removed it since it was opened.
    if (!IsFileAt(path, fd.get())) continue;

    const std::string line = fmt::format("{}\n", getpid());
    if (ftruncate(fd.get(), 0) != 0 || write(fd.get(), line.data(), line.size()) < 0) {
      return SystemError(errno, "writing the pid file " + path);
    }
    return fd;
  }
}

}  // namespace

Result<std::unique_ptr<PidFile>> PidFile::Claim(const std::string& path) {
  ASSIGN_OR_RETURN(Fd fd, LockAndWritePid(path));
  return std::unique_ptr<PidFile>(new PidFile(path, std::move(fd)));
}

PidFile::~PidFile() {
  if (IsFileAt(path_, fd_.get())) unlink(path_.c_str());
}

void PidFile::Renew() {
  if (IsFileAt(path_, fd_.get())) return;
  Result<Fd> fresh = LockAndWritePid(path_);
  if (!fresh && !failing_) LogWarning("the pid file is gone: {}", fresh.error().message());
  failing_ = !fresh;
  if (!fresh) return;
  CopyMode(fd_.get(), fresh->get());
  fd_ = *std::move(fresh);
}

Result<WatchedDaemon> WatchedDaemon::Of(const std::string& pid_file) {
  Fd fd(open(pid_file.c_str(), O_RDONLY | kPidFileFlags));
  if (!fd.valid()) return SystemError(errno, "reading the pid file " + pid_file);
  return WatchedDaemon(pid_file, std::move(fd));
}

std::optional<pid_t> WatchedDaemon::pid() const { return WhoPrevents(kReadersLock, fd_); }

Result<void> WatchedDaemon::Signal(int signal) const {
  const auto target = pid();
  if (!target) return {};
  // The kernel gives 0 for a holder in another pid namespace, which kill would take for our group.
  if (*target <= 0) return Fail(Code::kPermissionDenied, "it runs in another pid namespace");
  if (kill(*target, signal) == 0 || errno == ESRCH) return {};
  return SystemError(errno, fmt::format("signalling process {}", *target));
}

bool WatchedDaemon::AwaitEnd(Duration patience) const {
  return AwaitPossible(kReadersLock, fd_, patience);
}

Result<void> WatchedDaemon::RemovePidFileIfStale() const {
  // While we hold this, no daemon takes the file.
  if (fcntl(fd_.get(), F_SETLK, &kReadersLock) != 0 || !IsFileAt(path_, fd_.get())) return {};
  if (unlink(path_.c_str()) == 0 || errno == ENOENT) return {};
  return SystemError(errno, "removing the pid file " + path_);
}

}  // namespace weft::cli
