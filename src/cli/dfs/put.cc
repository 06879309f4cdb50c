#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/copy.h"
#include "cli/files/local_store.h"
#include "cli/files/local_streams.h"

namespace weft::cli {
namespace {

Result<void> PutOperand(Copier& copier, const LocalStore& local, const std::string& operand,
                        const Entry& destination) {
  ASSIGN_OR_RETURN(const Entry source, local.LookupOperand(operand));
  return copier.Copy(local, source, destination);
}

// As in Hadoop, this alone creates missing parents.
Result<void> PutStandardInput(Copier& copier, const Item& destination) {
  if (!destination.entry.exists && MeansDirectory(destination.entry)) {
    return PathError(Code::kNotFound, destination.entry);
  }
  ASSIGN_OR_RETURN(const Entry target,
                   TargetOf(destination.store, {.path = "-"}, destination.entry));
  return copier.CopyStream(*StandardInput(), target);
}

Result<void> RunPut(Shell& shell, const Options& options) {
  Arguments sources = options.operands();
  const bool has_destination = sources.size() > 1;
  const std::string operand = has_destination ? sources.back() : ".";
  if (options.Has("-f")) RETURN_IF_ERROR(RequireNamedCluster(shell.config(), operand));
  ASSIGN_OR_RETURN(const Item destination, ExpandDestination(shell, operand));
  if (has_destination) sources = sources.first(sources.size() - 1);
  const CopyOptions how = {
      .overwrite = options.Has("-f"), .direct = options.Has("-d"), .preserve = options.Has("-p")};
  Copier copier(shell, destination.store, how);

  if (sources.size() == 1 && sources.front() == "-") {
    return PutStandardInput(copier, destination);
  }
  RETURN_IF_ERROR(
      CheckDestination(destination.store, destination.entry, sources.size(), how.overwrite));
  const LocalStore local(/*name_owners=*/how.preserve);
  for (const std::string& source : sources) {
    shell.Report(PutOperand(copier, local, source, destination.entry));
  }
  return {};
}

}  // namespace

const Subcommand kPut = {
    .name = "-put",
    .alias = "-copyFromLocal",
    .synopsis = "[-f] [-p] [-d] <localsrc> ... <dst>",
    .help =
        "Copies files and directories from this host, by default into your home directory.\n"
        "The source - is standard input. A file appears under its name only when it is whole.\n"
        "-f  Replace a file that exists.\n"
        "-p  Keep the times, mode, owner and group.\n"
        "-d  Write under the final name from the start; a failure leaves a partial file.",
    .syntax = {.flags = "-f -p -d", .unsupported = "-l -t -q", .min_operands = 1},
    .run = RunPut,
};

}  // namespace weft::cli
