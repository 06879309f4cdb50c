#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "weft/trash.h"

namespace weft::cli {
namespace {

Result<void> RunExpunge(Shell& shell, const Options& options) {
  const std::string place = options.Has("-fs") ? options.Value("-fs") : "/";
  RETURN_IF_ERROR(RequireNamedCluster(shell.config(), place));
  ASSIGN_OR_RETURN(const Location location, shell.Locate(place));
  ASSIGN_OR_RETURN(const Trash trash, Trash::Of(shell.config(), *location.fs));
  ASSIGN_OR_RETURN(const auto steps, trash.Expunge(options.Has("-immediate")));
  for (const ExpungeStep& step : steps) {
    if (!step.outcome) {
      shell.Report(step.outcome.error().While(step.path));
    } else if (step.kind == ExpungeStep::Kind::kLeave) {
      Warn(fmt::format("Left {}, which is not a trash checkpoint", step.path));
    } else {
      const bool deleted = step.kind == ExpungeStep::Kind::kDelete;
      Warn(fmt::format("{} trash checkpoint: {}", deleted ? "Deleted" : "Created", step.path));
    }
  }
  return {};
}

}  // namespace

const Subcommand kExpunge = {
    .name = "-expunge",
    .synopsis = "[-immediate] [-fs <uri>]",
    .help =
        "Deletes the checkpoints in your trash that are older than fs.trash.interval, and makes\n"
        "what was removed since the last one a new checkpoint.\n"
        "-immediate  Delete all of it now.\n"
        "-fs         The trash of that cluster.",
    .examples = "hdfs dfs -expunge\nhdfs dfs -expunge -immediate",
    .syntax = {.flags = "-immediate", .valued = "-fs", .max_operands = 0},
    .run = RunExpunge,
};

}  // namespace weft::cli
