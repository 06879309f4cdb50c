// The program to which `hdfs` hands its daemons.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <csignal>

#include "cli/balancer/command.h"
#include "cli/inspect/inspect.h"
#include "cli/launch/audit_file.h"
#include "cli/launch/daemon_control.h"
#include "cli/launch/heap_size.h"
#include "cli/launch/invocation.h"
#include "cli/launch/log_rotation.h"
#include "cli/launch/namenode_options.h"
#include "cli/mover/command.h"
#include "common/bytes.h"
#include "common/host.h"
#include "common/nameservice.h"
#include "common/text.h"
#include "common/version.h"
#include "daemon/security.h"
#include "datanode/datanode.h"
#include "datanode/server/keeper.h"
#include "journal/location.h"
#include "journalnode/journalnode.h"
#include "namenode/checkpoint/restore.h"
#include "namenode/checkpoint/rollback.h"
#include "namenode/format.h"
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

Result<std::unique_ptr<Daemon>> StartRole(const Invocation& invocation, const Config& config,
                                          const NameNodeOptions& options, AuditFile* audit) {
  const std::string& role = invocation.command;
  const ConfigSource reread = [invocation] { return invocation.LoadConfig(); };
  if (role == "namenode") {
    using enum namenode::StartMode;
    const bool upgrading = options.action == NameNodeOptions::Action::kUpgrade;
    namenode::AuditTrail trail;
    if (audit) {
      trail = {.write = std::bind_front(&AuditFile::Add, audit),
               .condition =
                   [audit] {
                     return namenode::AuditCondition{.lost_lines = audit->lost_lines(),
                                                     .holds_calls_up = audit->IsFull()};
                   },
               .debug = audit->debug()};
    }
    return namenode::Start(config, reread, upgrading ? kUpgrade : kRegular, std::move(trail));
  }
  if (role == "datanode") return datanode::Start(config, reread);
  if (role == "journalnode") return journalnode::Start(config);
  return Fail(Code::kInvalidArgument, "no daemon is named \"{}\"", role);
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Result<void> SetMemoryBudget(const std::string& role, Config& config) {
  ASSIGN_OR_RETURN(const auto asked, HeapSizeOf(role));
  ASSIGN_OR_RETURN(const HostMemory host, HostMemory::Read());
  ASSIGN_OR_RETURN(const MemoryBudget budget, ChooseMemoryBudget(role, asked, config, host));
  LogInfo("memory budget: {} MiB ({})", budget.bytes / kMiB, budget.source);
  if (budget.bytes > host.usable_bytes()) {
    LogWarning("that is more than the {} MiB that this process may use",
               host.usable_bytes() / kMiB);
  }
  return config.Set(kMemoryBudgetKey, std::to_string(budget.bytes));
}

/// As in Hadoop, a NameNode goes on to serve after these options.
Result<void> PrepareNameNode(const NameNodeOptions& options, Config& config) {
  if (options.action == NameNodeOptions::Action::kObserver) {
    ASSIGN_OR_RETURN(const Nameservice nameservice, LocalNameservice(config));
    if (nameservice.name_nodes.size() == 1) {
      return Fail(Code::kInvalidArgument, "-observer needs another NameNode in dfs.ha.namenodes");
    }
    return config.Set(journal::NameNodeKey(config, "dfs.namenode.observer.enabled"), "true");
  }
  if (options.action == NameNodeOptions::Action::kRollBackAndServe) {
    ASSIGN_OR_RETURN(const std::string outcome, namenode::RollBackUpgrade(config, options.force));
    LogWarning("{}", outcome);
  }
  if (options.action != NameNodeOptions::Action::kImportCheckpoint) return {};
  ASSIGN_OR_RETURN(const std::string outcome,
                   namenode::ImportCheckpoint(config, {.source = options.image,
                                                       .force = options.force,
                                                       .discard_edits = options.discard_edits}));
  LogWarning("{}", outcome);
  return {};
}

/// A daemon's pid file and log, for as long as this lives.
struct KeptFiles {
  std::unique_ptr<PidFile> pid_file;
  std::unique_ptr<PeriodicTask> pid_renewal;
  std::unique_ptr<PeriodicTask> log_rotation;
  std::unique_ptr<AuditFile> audit;
};

Result<KeptFiles> KeepFilesOf(const std::string& role, const Config& config) {
  KeptFiles files;
  ASSIGN_OR_RETURN(files.pid_file, DaemonFiles::FromEnvironment(role).ClaimPidFile());
  files.pid_renewal = std::make_unique<PeriodicTask>(
      "pid-file", std::chrono::seconds(1), [&pid_file = *files.pid_file] { pid_file.Renew(); });
  // Only now, since the log is the pid file's holder's to rotate.
  if (const auto log = EnvironmentVariable(std::string(kLogFileVariable))) {
    ASSIGN_OR_RETURN(files.log_rotation, KeepRotatingLog(*log, config));
  }
  if (role == "namenode") {
    ASSIGN_OR_RETURN(files.audit, AuditFile::OpenIfWanted(
                                      DaemonFiles::FromEnvironment(role).log_directory, config));
  }
  return files;
}

/// How it ends is in its log; nobody waits for its exit code.
template <auto kRun>
Result<void> MoveInBackground(const Invocation& invocation, const Config& config,
                              StartReport& report) {
  ASSIGN_OR_RETURN(const KeptFiles files, KeepFilesOf(invocation.command, config));
  kRun(config, invocation.arguments, [&report](const Result<void>& start) {
    report.Send(start ? kReady : start.error().message());
  });
  return {};
}

Result<void> ServeUntilSignalled(const Invocation& invocation, Config config,
                                 const NameNodeOptions& options, StartReport& report) {
  const std::string& role = invocation.command;
  RETURN_IF_ERROR(RefuseUnbuiltSecurity(config));
  // Before any thread starts, so that all inherit the mask.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  RaiseDescriptorLimit();

  ASSIGN_OR_RETURN(const KeptFiles files, KeepFilesOf(role, config));
  RETURN_IF_ERROR(SetMemoryBudget(role, config));
  umask(S_IRWXG | S_IRWXO);
  RETURN_IF_ERROR(PrepareNameNode(options, config));
  ASSIGN_OR_RETURN(const auto daemon, StartRole(invocation, config, options, files.audit.get()));
  LogInfo("Weft {} {} started", Version(), role);
  report.Send(kReady);
  sd_notify(0, "READY=1");

  int signal = 0;
  sigwait(&stop_signals, &signal);
  LogInfo("stopping on signal {}", signal);
  return {};
}

/// For the options that do not serve. Returns what there is to print.
Result<std::string> RunOffline(const NameNodeOptions& options, const Config& config) {
  using enum NameNodeOptions::Action;
  umask(S_IRWXG | S_IRWXO);
  if (options.action == kBootstrapStandby) return namenode::BootstrapStandby(config, options.force);
  if (options.action == kRollBack) return namenode::RollBackUpgrade(config, options.force);
  if (options.action == kInitializeSharedEdits) {
    return namenode::InitializeSharedEdits(config, options.force);
  }
  ASSIGN_OR_RETURN(const auto id, namenode::Format(config, options.cluster_id, options.force));
  return "Formatted cluster " + id;
}

int ExitCodeOf(const NameNodeOptions& options, Code failure) {
  if (options.action != NameNodeOptions::Action::kBootstrapStandby) return 1;
  // Hadoop's.
  if (failure == Code::kUnreachable) return 2;
  if (failure == Code::kUnsupported) return 3;
  return failure == Code::kAlreadyExists ? 5 : 1;
}

Result<NameNodeOptions> OptionsOf(const Invocation& invocation) {
  if (invocation.command == "namenode") return NameNodeOptions::Parse(invocation.arguments);
  if (invocation.arguments.empty()) return NameNodeOptions();
  if (invocation.command == "datanode" &&
      NameNodeOptions::AreIdleForDataNode(invocation.arguments)) {
    LogInfo("starting as usual: Weft's DataNodes keep what a rollback needs in place");
    return NameNodeOptions();
  }
  return Fail(Code::kUnsupported, "hdfs {} does not take {}", invocation.command,
              invocation.arguments.front());
}

/// Sets `options` once they are known, since the exit code depends on them.
Result<void> RunDaemonProgram(Arguments words, NameNodeOptions& options, StartReport& report) {
  ASSIGN_OR_RETURN(const Invocation invocation, Invocation::Parse(words));
  SetLogLevel(invocation.log_level.value_or(LogLevel::kInfo));
  ASSIGN_OR_RETURN(const Config config, invocation.LoadConfig());
  if (invocation.command == "balancer") {
    return MoveInBackground<RunBalancer>(invocation, config, report);
  }
  if (invocation.command == "mover") return MoveInBackground<RunMover>(invocation, config, report);
  ASSIGN_OR_RETURN(options, OptionsOf(invocation));
  if (!options.serves()) {
    ASSIGN_OR_RETURN(const std::string outcome, RunOffline(options, config));
    fmt::print("{}\n", outcome);
    report.Send(kReady);
    return {};
  }
  const Result<void> served = ServeUntilSignalled(invocation, config, options, report);
  if (!served) return served.error().While("starting the " + invocation.command);
  return {};
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  // Both are reported by the failing call instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (const std::optional<int> exit_code = weft::cli::RunIfInspector(words)) return *exit_code;
  if (const std::optional<int> exit_code = weft::datanode::RunIfKeeper(words)) return *exit_code;
  weft::cli::StartReport report;
  weft::cli::NameNodeOptions options;
  const weft::Result<void> outcome = weft::cli::RunDaemonProgram(words, options, report);
  if (outcome) return 0;
  report.Send(outcome.error().message());
  weft::cli::ReportFailure(outcome.error());
  return weft::cli::ExitCodeOf(options, outcome.error().code());
}
