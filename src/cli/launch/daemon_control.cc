#include "cli/launch/daemon_control.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "cli/launch/log_rotation.h"
#include "cli/shell/shell.h"
#include "common/host.h"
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

/// Unlike a data directory it follows the umask: monitors read it, and YARN may share its parent.
Result<void> MakeSharedDirectory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return SystemError(error.value(), "creating " + path);
  return {};
}

/// Those that have a pid file.
Result<std::vector<WatchedDaemon>> WatchAll(std::span<const DaemonFiles> daemons) {
  std::vector<WatchedDaemon> all;
  for (const DaemonFiles& daemon : daemons) {
    Result<WatchedDaemon> watched = WatchedDaemon::Of(daemon.pid_file());
    if (!watched && watched.error().code() == Code::kNotFound) continue;
    RETURN_IF_ERROR(watched);
    all.push_back(*std::move(watched));
  }
  return all;
}

bool AllEnd(std::span<const WatchedDaemon> daemons, Duration patience) {
  const Instant deadline = SystemClock().Now() + patience;
  return std::ranges::all_of(daemons, [deadline](const WatchedDaemon& daemon) {
    return daemon.AwaitEnd(deadline - SystemClock().Now());
  });
}

Result<void> KillAll(std::span<const WatchedDaemon> daemons) {
  for (const WatchedDaemon& daemon : daemons) RETURN_IF_ERROR(daemon.Signal(SIGKILL));
  if (AllEnd(daemons, kKillPatience)) return {};
  return Fail(Code::kTimeout, "a daemon is still there {} s after kill -9", kKillPatience.count());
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
  const Result<void> made = MakeSharedDirectory(pid_directory);
  Result<std::unique_ptr<PidFile>> claimed = made ? PidFile::Claim(pid_file()) : made.error();
  if (claimed || claimed.error().code() == Code::kAlreadyExists) return claimed;
  return claimed.error().While(
      fmt::format("cannot use the pid directory {} (HADOOP_PID_DIR)", pid_directory));
}

Result<Fd> DaemonFiles::OpenLogFile() const {
  const Result<void> made = MakeSharedDirectory(log_directory);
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
  ASSIGN_OR_RETURN(Pipe report, Pipe::Make());
  RETURN_IF_ERROR(
      weft::Spawn(DaemonCommandLine(invocation),
                  {.outputs = {log.get(), log.get(), report.writer.get()},
                   .ties = SpawnOptions::Ties::kOwnSession,
                   .variables = {"HADOOP_PID_DIR=" + files.pid_directory,
                                 "HADOOP_IDENT_STRING=" + files.identity,
                                 fmt::format("{}={}", kLogFileVariable, files.log_file()),
                                 fmt::format("{}={}", kReadyFdVariable, kReadyFd)}}));
  report.writer.Close();
  return StartingDaemon(std::move(report), files);
}

Result<void> StartingDaemon::AwaitReady() const {
  std::string report;
  RETURN_IF_ERROR(report_.ReadToEnd([&report](std::string_view text) { report += text; }));
  if (report == kReady) return {};
  if (!report.empty()) return Error(Code::kIo, report);
  return Fail(Code::kIo, "the {} ended while starting; see {}", files_.role, files_.log_file());
}

Result<void> KillDaemons(std::span<const DaemonFiles> daemons) {
  ASSIGN_OR_RETURN(const auto watched, WatchAll(daemons));
  return KillAll(watched);
}

Result<void> StopDaemons(std::span<const DaemonFiles> daemons) {
  const std::string setting = EnvironmentVariable("HADOOP_STOP_TIMEOUT").value_or("5");
  const auto seconds = ParseInteger<std::uint32_t>(setting);
  if (!seconds) {
    return Fail(Code::kInvalidArgument, "HADOOP_STOP_TIMEOUT is \"{}\", not a number of seconds",
                setting);
  }
  ASSIGN_OR_RETURN(const auto asked, WatchAll(daemons));
  for (const WatchedDaemon& daemon : asked) RETURN_IF_ERROR(daemon.Signal(SIGTERM));
  if (!AllEnd(asked, std::chrono::seconds(*seconds))) {
    Warn(fmt::format("WARNING: a daemon did not stop within {} s; using kill -9", *seconds));
    RETURN_IF_ERROR(KillAll(asked));
  }
  for (const WatchedDaemon& daemon : asked) RETURN_IF_ERROR(daemon.RemovePidFileIfStale());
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
