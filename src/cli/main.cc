// The `hdfs` command.

#include <fcntl.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/dfs/hadoop_link.h"
#include "cli/help/help.h"
#include "cli/launch/daemon_control.h"
#include "cli/launch/environment.h"
#include "cli/launch/invocation.h"
#include "cli/launch/not_needed.h"
#include "cli/launch/workers.h"

namespace weft::cli {
namespace {

/// A socket or file that took the number of a closed standard stream would be used in its place.
/// Each stand-in is opened the wrong way round, so that using it still fails.
void OccupyClosedStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

int RunInvocation(const Invocation& invocation) {
  if (invocation.on_workers) return RunOnWorkers(invocation);
  if (const std::optional<int> exit_code = ExplainIfNotNeeded(invocation)) return *exit_code;
  if (const std::optional<int> exit_code = HelpIfAsked(invocation)) return *exit_code;
  const Command* command =
      FindCommand(invocation.command == "--version" ? "version" : invocation.command);
  if (invocation.daemon_action) {
    if (command != nullptr && command->kind == CommandKind::kDaemon)
      return ControlDaemon(invocation);
    return ReportFailure({Code::kInvalidArgument,
                          "--daemon needs namenode, datanode, journalnode, balancer or mover"});
  }
  if (command == nullptr) return RefuseCommand(invocation.command);
  if (command->run == nullptr) return ReportFailure(RunInForeground(invocation));
  SetLogLevel(invocation.log_level.value_or(LogLevel::kWarning));
  return command->run(invocation);
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  weft::cli::OccupyClosedStandardStreams();
  const auto invocation = weft::cli::AsCalledBy(
      argv[0], weft::cli::Invocation::Parse(std::vector<std::string>(argv + 1, argv + argc)));
  if (!invocation) return weft::cli::ReportFailure(invocation.error());
  const auto prepared = weft::cli::PrepareEnvironment(*invocation, std::span(argv, argc));
  return prepared ? weft::cli::RunInvocation(*invocation)
                  : weft::cli::ReportFailure(prepared.error());
}
