// The `hdfs` command.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/command.h"
#include "cli/launch/daemon_control.h"
#include "cli/launch/invocation.h"
#include "cli/launch/not_needed.h"
#include "cli/minicluster/command.h"
#include "common/version.h"

namespace weft::cli {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: hdfs [OPTION...] COMMAND [-D KEY=VALUE] [-fs URI] [-conf FILE] [ARGUMENT...]

Options:
  --config DIR                 where core-site.xml and hdfs-site.xml are ($HADOOP_CONF_DIR)
  --daemon start|stop|status   run or control a daemon in the background
  --loglevel LEVEL             INFO, WARN, ERROR or OFF

Commands:
  dfs           work with files
  ec            manage erasure-coding policies
  dfsadmin      report on the cluster, control safe mode, and back up the namespace
  haadmin       see and change the roles of NameNodes, and the set of JournalNodes
  fsck          check the health of files, and salvage corrupt ones
  debug         verify a striped file's parity, or recover a file's lease
  minicluster   run a whole cluster in one directory
  version       print the version

Daemons:
  namenode      keeps the namespace; -format creates one, and -help lists the rest
  datanode      stores blocks
  journalnode   stores a copy of the NameNode's journal
)";

using ClientCommand = int (*)(const Config&, Arguments);

constexpr auto kClientCommands =
    std::to_array<std::pair<std::string_view, ClientCommand>>({{"dfs", RunDfs},
                                                               {"ec", RunEc},
                                                               {"dfsadmin", RunDfsAdmin},
                                                               {"haadmin", RunHaAdmin},
                                                               {"fsck", RunFsck},
                                                               {"debug", RunDebug}});

/// A socket or file that took the number of a closed standard stream would be used in its place.
/// Each stand-in is opened the wrong way round, so that using it still fails.
void OccupyClosedStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

int RunInvocation(const Invocation& invocation) {
  if (const std::optional<int> exit_code = ExplainIfNotNeeded(invocation)) return *exit_code;
  const std::string& command = invocation.command;
  if (command == "namenode" || command == "datanode" || command == "journalnode") {
    return invocation.daemon_action ? ControlDaemon(invocation)
                                    : ReportFailure(RunInForeground(invocation));
  }
  if (invocation.daemon_action) {
    return ReportFailure(
        {Code::kInvalidArgument, "--daemon needs namenode, datanode or journalnode"});
  }
  SetLogLevel(invocation.log_level.value_or(LogLevel::kWarning));
  for (const auto& [name, run] : kClientCommands) {
    if (name != command) continue;
    const Result<Config> config = invocation.LoadConfig();
    return config ? run(*config, invocation.arguments) : ReportFailure(config.error());
  }
  if (command == "minicluster") return RunMiniCluster(invocation);
  if (command == "version") {
    fmt::print("Weft {}\n", Version());
    return 0;
  }
  if (command == "--help" || command == "-help" || command == "-h" || command == "help") {
    fmt::print("{}", kUsage);
    return 0;
  }
  if (!command.empty()) ReportFailure(Fail(Code::kInvalidArgument, "no command {}", command));
  fmt::print(stderr, "{}", kUsage);
  return 1;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  weft::cli::OccupyClosedStandardStreams();
  const auto invocation =
      weft::cli::Invocation::Parse(std::vector<std::string>(argv + 1, argv + argc));
  return invocation ? weft::cli::RunInvocation(*invocation)
                    : weft::cli::ReportFailure(invocation.error());
}
