#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/launch/installation.h"
#include "cli/launch/invocation.h"
#include "cli/launch/pid_file.h"
#include "common/fd.h"
#include "common/process.h"
#include "common/result.h"

// Daemons run from a second program, so that client commands load neither gRPC nor RocksDB.
namespace weft::cli {

/// Names the descriptor on which a starting daemon writes kReady, or why it failed.
inline constexpr std::string_view kReadyFdVariable = "WEFT_READY_FD";
inline constexpr std::string_view kReady = "ready";
/// Names the file that is a background daemon's standard error, and which it must rotate.
inline constexpr std::string_view kLogFileVariable = "WEFT_LOG_FILE";

/// The exit codes of `--daemon status`, which Hadoop takes from the Linux Standard Base.
inline constexpr int kStatusDead = 1;
inline constexpr int kStatusStopped = 3;

/// Where one daemon keeps its pid and its log.
struct DaemonFiles {
  std::string role;      ///< `namenode`, `datanode` or `journalnode`.
  std::string identity;  ///< Part of each file's name.
  std::string pid_directory;
  std::string log_directory;

  /// By `$HADOOP_IDENT_STRING`, `$HADOOP_PID_DIR` and `$HADOOP_LOG_DIR`, with Hadoop's defaults.
  static DaemonFiles FromEnvironment(std::string role);

  std::string pid_file() const;
  std::string log_file() const;

  // Each creates its directory if need be. A failure names it, and the variable that chooses it.
  Result<std::unique_ptr<PidFile>> ClaimPidFile() const;
  Result<Fd> OpenLogFile() const;
};

/// Replaces this process with the daemon program. Returns only on failure.
Error RunInForeground(const Invocation& invocation);

/// A daemon on its way up, detached from this process and its terminal.
class StartingDaemon {
 public:
  static Result<StartingDaemon> Spawn(const Invocation& invocation, const DaemonFiles& files);

  /// Waits until it listens, or returns the reason why it will not.
  Result<void> AwaitReady() const;

 private:
  StartingDaemon(Pipe report, DaemonFiles files)
      : report_(std::move(report)), files_(std::move(files)) {}

  Pipe report_;
  DaemonFiles files_;
};

/// Stops them side by side, killing any that is still there after `$HADOOP_STOP_TIMEOUT` seconds.
/// One that is not running is no failure.
Result<void> StopDaemons(std::span<const DaemonFiles> daemons);

/// `kill -9`, which leaves the pid files, as a crash would. Returns once they have ended.
Result<void> KillDaemons(std::span<const DaemonFiles> daemons);

std::optional<pid_t> RunningPid(const DaemonFiles& daemon);

/// `hdfs --daemon start|stop|status ROLE`; returns the exit code.
int ControlDaemon(const Invocation& invocation);

}  // namespace weft::cli
