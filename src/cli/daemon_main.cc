// The program to which `hdfs` hands its daemons.

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "cli/launch/daemon_control.h"
#include "cli/launch/invocation.h"
#include "common/disk.h"
#include "common/host.h"
#include "common/text.h"
#include "common/version.h"
#include "datanode/datanode.h"
#include "journalnode/journalnode.h"
#include "namenode/namenode.h"

namespace weft::cli {
namespace {

/// Tells the process that started this one, if it is waiting, how the start went.
class StartReport {
 public:
  StartReport() {
    const auto variable = EnvironmentVariable(std::string(kReadyFdVariable));
    pipe_ = Fd(ParseInteger<int>(variable.value_or("")).value_or(-1));
    if (pipe_.valid()) fcntl(pipe_.get(), F_SETFD, FD_CLOEXEC);
  }

  void Send(std::string_view outcome) {
    if (pipe_.valid() && write(pipe_.get(), outcome.data(), outcome.size()) < 0) {
      LogWarning("the command that started this daemon is gone");
    }
    pipe_.Close();
  }

 private:
  Fd pipe_;
};

Result<void> FormatNameNode(const Config& config, Arguments arguments) {
  bool force = false;
  std::optional<std::string> cluster_id;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string flag = absl::AsciiStrToLower(arguments[i]);
    if (flag == "-force") {
      force = true;
    } else if (flag == "-clusterid" && i + 1 < arguments.size() &&
               !arguments[i + 1].starts_with('-')) {
      cluster_id = arguments[++i];
    } else if (flag != "-noninteractive") {
      return Fail(Code::kInvalidArgument,
                  "usage: hdfs namenode -format [-clusterid ID] [-force] [-nonInteractive]");
    }
  }
  if (!force) {
    ASSIGN_OR_RETURN(const bool holds_data, namenode::HoldsData(config));
    if (holds_data) {
      return Fail(Code::kAlreadyExists,
                  "the name directory or the journal already holds data; formatting would destroy "
                  "every file, so it needs -force");
    }
  }
  ASSIGN_OR_RETURN(const std::string id, namenode::Format(config, cluster_id));
  fmt::print("Formatted cluster {}\n", Printable(id));
  return {};
}

Result<StartDaemon> StarterOf(const std::string& role) {
  if (role == "namenode") return &namenode::Start;
  if (role == "datanode") return &datanode::Start;
  if (role == "journalnode") return &journalnode::Start;
  return Fail(Code::kInvalidArgument, "no daemon is named \"{}\"", role);
}

/// A site that asks for protection must not be served without it.
Result<void> RefuseUnbuiltSecurity(const Config& config) {
  constexpr std::string_view kAuthentication = "hadoop.security.authentication";
  if (const std::string method = config.GetString(kAuthentication, "simple");
      absl::AsciiStrToLower(method) != "simple") {
    return Fail(Code::kUnsupported, "{} is {}; Weft supports only simple so far", kAuthentication,
                method);
  }
  for (const std::string_view key : {"hadoop.security.authorization", "dfs.encrypt.data.transfer",
                                     "dfs.block.access.token.enable"}) {
    ASSIGN_OR_RETURN(const bool wanted, config.GetBool(key, false));
    if (wanted) return Fail(Code::kUnsupported, "{} is true; Weft does not support it yet", key);
  }
  return {};
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Result<void> ServeUntilSignalled(const std::string& role, const Config& config,
                                 StartReport& report) {
  ASSIGN_OR_RETURN(const StartDaemon start, StarterOf(role));
  RETURN_IF_ERROR(RefuseUnbuiltSecurity(config));
  // Before any thread starts, so that all inherit the mask.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  RaiseDescriptorLimit();

  const DaemonFiles files = DaemonFiles::FromEnvironment(role);
  RETURN_IF_ERROR(LocalDisk().CreateDirectories(files.pid_directory));
  ASSIGN_OR_RETURN(const auto pid_file, PidFile::Claim(files.pid_file()));
  umask(S_IRWXG | S_IRWXO);
  ASSIGN_OR_RETURN(const auto daemon, start(config));
  LogInfo("Weft {} {} started", Version(), role);
  report.Send(kReady);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  LogInfo("stopping on signal {}", signal);
  return {};
}

Result<void> RunDaemonProgram(Arguments words, StartReport& report) {
  ASSIGN_OR_RETURN(const Invocation invocation, Invocation::Parse(words));
  SetLogLevel(invocation.log_level.value_or(LogLevel::kInfo));
  ASSIGN_OR_RETURN(const Config config, invocation.LoadConfig());
  const Arguments arguments = invocation.arguments;
  if (arguments.empty()) {
    const Result<void> served = ServeUntilSignalled(invocation.command, config, report);
    if (!served) return served.error().While("starting the " + invocation.command);
    return {};
  }
  if (invocation.command != "namenode" || absl::AsciiStrToLower(arguments.front()) != "-format") {
    return Fail(Code::kUnsupported, "hdfs {} does not take {}", invocation.command,
                arguments.front());
  }
  umask(S_IRWXG | S_IRWXO);
  RETURN_IF_ERROR(FormatNameNode(config, arguments.subspan(1)));
  report.Send(kReady);
  return {};
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  // Both are reported by the failing call instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  weft::cli::StartReport report;
  const weft::Result<void> outcome =
      weft::cli::RunDaemonProgram(std::vector<std::string>(argv + 1, argv + argc), report);
  if (outcome) return 0;
  report.Send(outcome.error().message());
  return weft::cli::ReportFailure(outcome.error());
}
