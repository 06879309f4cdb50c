#include "cli/launch/daemon_control.h"

#include <fcntl.h>
#include <spawn.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "cli/launch/log_rotation.h"
#include "cli/shell/shell.h"
#include "common/disk.h"
#include "common/host.h"
#include "common/program.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr int kReadyFd = 3;
constexpr auto kKillPatience = std::chrono::seconds(60);

std::vector<std::string> DaemonCommandLine(const Invocation& invocation) {
  std::vector<std::string> words = invocation.Words();
  words.insert(words.begin(), InstallationDirectory() + "/libexec/hdfs-daemon");
  return words;
}

std::vector<std::string> DaemonEnvironment(const DaemonFiles& files) {
  std::vector<std::string> variables = {"HADOOP_PID_DIR=" + files.pid_directory,
                                        "HADOOP_IDENT_STRING=" + files.identity,
                                        fmt::format("{}={}", kLogFileVariable, files.log_file()),
                                        fmt::format("{}={}", kReadyFdVariable, kReadyFd)};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view inherited = *variable;
    if (!inherited.starts_with("HADOOP_PID_DIR=") &&
        !inherited.starts_with("HADOOP_IDENT_STRING=")) {
      variables.emplace_back(inherited);
    }
  }
  return variables;
}

/// Signals those that have a pid file, and returns them.
Result<std::vector<WatchedDaemon>> SignalAll(std::span<const DaemonFiles> daemons, int signal) {
  std::vector<WatchedDaemon> signalled;
  for (const DaemonFiles& daemon : daemons) {
    Result<WatchedDaemon> watched = WatchedDaemon::Of(daemon.pid_file());
    if (!watched && watched.error().code() == Code::kNotFound) continue;
    RETURN_IF_ERROR(watched);
    RETURN_IF_ERROR(watched->Signal(signal));
    signalled.push_back(*std::move(watched));
  }
  return signalled;
}

bool AllEnd(std::span<const WatchedDaemon> daemons, Duration patience) {
  const Instant deadline = SystemClock().Now() + patience;
  return std::ranges::all_of(daemons, [deadline](const WatchedDaemon& daemon) {
    return daemon.AwaitEnd(deadline - SystemClock().Now());
  });
}

Result<void> StartInBackground(const Invocation& invocation, const DaemonFiles& files) {
  ASSIGN_OR_RETURN(const StartingDaemon daemon, StartingDaemon::Spawn(invocation, files));
  return daemon.AwaitReady();
}

}  // namespace

DaemonFiles DaemonFiles::FromEnvironment(std::string role) {
  return {.role = std::move(role),
          .identity = EnvironmentVariable("HADOOP_IDENT_STRING").value_or(SystemUserName()),
          .pid_directory = EnvironmentVariable("HADOOP_PID_DIR").value_or("/tmp"),
          .log_directory = EnvironmentVariable("HADOOP_LOG_DIR").value_or(DefaultLogDirectory())};
}

std::string DaemonFiles::pid_file() const {
  return fmt::format("{}/hadoop-{}-{}.pid", pid_directory, identity, role);
}

std::string DaemonFiles::log_file() const {
  return fmt::format("{}/hadoop-{}-{}-{}.log", log_directory, identity, role, HostName());
}

Result<std::unique_ptr<PidFile>> DaemonFiles::ClaimPidFile() const {
  const Result<void> made = LocalDisk().CreateDirectories(pid_directory);
  Result<std::unique_ptr<PidFile>> claimed = made ? PidFile::Claim(pid_file()) : made.error();
  if (claimed || claimed.error().code() == Code::kAlreadyExists) return claimed;
  return claimed.error().While(
      fmt::format("cannot use the pid directory {} (HADOOP_PID_DIR)", pid_directory));
}

Result<Fd> DaemonFiles::OpenLogFile() const {
  const Result<void> made = LocalDisk().CreateDirectories(log_directory);
  Result<Fd> log = made ? OpenLog(log_file()) : made.error();
  if (log) return log;
  return log.error().While(
      fmt::format("cannot use the log directory {} (HADOOP_LOG_DIR)", log_directory));
}

Error RunInForeground(const Invocation& invocation) {
  std::vector<std::string> words = DaemonCommandLine(invocation);
  execv(words.front().c_str(), ExecPointers(words).data());
  const int failure = errno;
  return SystemError(failure, "running " + words.front());
}

Result<StartingDaemon> StartingDaemon::Spawn(const Invocation& invocation,
                                             const DaemonFiles& files) {
  ASSIGN_OR_RETURN(const Fd log, files.OpenLogFile());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError(errno, "making a pipe");
  Fd report(ends[0]);
  const Fd daemons_end(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, log.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, daemons_end.get(), kReadyFd);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, kReadyFd + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::vector<std::string> words = DaemonCommandLine(invocation);
  std::vector<std::string> environment = DaemonEnvironment(files);
  const int failure = posix_spawn(nullptr, words.front().c_str(), &actions, &attributes,
                                  ExecPointers(words).data(), ExecPointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) return SystemError(failure, "running " + words.front());
  return StartingDaemon(std::move(report), files);
}

Result<void> StartingDaemon::AwaitReady() const {
  std::string report;
  std::array<char, 1024> piece{};
  for (ssize_t count = 0; (count = read(report_.get(), piece.data(), piece.size())) != 0;) {
    if (count < 0 && errno != EINTR) return SystemError(errno, "waiting for the " + files_.role);
    if (count > 0) report.append(piece.data(), count);
  }
  if (report == kReady) return {};
  if (!report.empty()) return Error(Code::kIo, report);
  return Fail(Code::kIo, "the {} ended while starting; see {}", files_.role, files_.log_file());
}

Result<void> KillDaemons(std::span<const DaemonFiles> daemons) {
  ASSIGN_OR_RETURN(const auto killed, SignalAll(daemons, SIGKILL));
  if (AllEnd(killed, kKillPatience)) return {};
  return Fail(Code::kTimeout, "a daemon is still there {} s after kill -9", kKillPatience.count());
}

Result<void> StopDaemons(std::span<const DaemonFiles> daemons) {
  const std::string setting = EnvironmentVariable("HADOOP_STOP_TIMEOUT").value_or("5");
  const auto seconds = ParseInteger<std::uint32_t>(setting);
  if (!seconds) {
    return Fail(Code::kInvalidArgument, "HADOOP_STOP_TIMEOUT is \"{}\", not a number of seconds",
                setting);
  }
  ASSIGN_OR_RETURN(const auto asked, SignalAll(daemons, SIGTERM));
  if (!AllEnd(asked, std::chrono::seconds(*seconds))) {
    Warn(fmt::format("WARNING: a daemon did not stop within {} s; using kill -9", *seconds));
    RETURN_IF_ERROR(KillDaemons(daemons));
  }
  for (const DaemonFiles& daemon : daemons) {
    if (!RunningPid(daemon)) RETURN_IF_ERROR(LocalDisk().Remove(daemon.pid_file()));
  }
  return {};
}

std::optional<pid_t> RunningPid(const DaemonFiles& daemon) {
  const Result<WatchedDaemon> watched = WatchedDaemon::Of(daemon.pid_file());
  return watched ? watched->pid() : std::nullopt;
}

int ControlDaemon(const Invocation& invocation) {
  const DaemonFiles files = DaemonFiles::FromEnvironment(invocation.command);
  if (invocation.daemon_action == "status") {
    const Result<WatchedDaemon> watched = WatchedDaemon::Of(files.pid_file());
    if (watched) return watched->pid() ? 0 : kStatusDead;
    return watched.error().code() == Code::kNotFound ? kStatusStopped
                                                     : ReportFailure(watched.error());
  }
  Result<void> outcome = Error(Code::kInvalidArgument, "--daemon takes start, stop or status");
  if (invocation.daemon_action == "start") outcome = StartInBackground(invocation, files);
  if (invocation.daemon_action == "stop") outcome = StopDaemons({&files, 1});
  return outcome ? 0 : ReportFailure(outcome.error());
}

}  // namespace weft::cli
