#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/copy.h"
#include "cli/files/local_store.h"

namespace weft::cli {
namespace {

Result<void> RunGet(Shell& shell, const Options& options) {
  const Arguments operands = options.operands();
  const bool has_destination = operands.size() > 1;
  const LocalStore local;
  ASSIGN_OR_RETURN(const Entry destination,
                   local.LookupOperand(has_destination ? operands.back() : "."));
  const std::vector<Item> sources =
      ExpandOperands(shell, operands.first(operands.size() - (has_destination ? 1 : 0)));
  RETURN_IF_ERROR(CheckDestination(local, destination, sources.size(), options.Has("-f")));

  Copier copier(shell, local, {.overwrite = options.Has("-f"), .preserve = options.Has("-p")});
  ForEachExisting(shell, sources, [&](const Item& source) {
    return copier.Copy(source.store, source.entry, destination);
  });
  return {};
}

}  // namespace

const Subcommand kGet = {
    .name = "-get",
    .alias = "-copyToLocal",
    .synopsis = "[-f] [-p] <src> ... <localdst>",
    .help =
        "Copies files and directories to this host, by default into the current directory.\n"
        "A file appears under its name only when it is whole.\n"
        "-f  Replace a file that exists.\n"
        "-p  Keep the times, mode, owner and group.",
    .syntax = {.flags = "-f -p", .unsupported = "-crc -ignoreCrc -t -q", .min_operands = 1},
    .run = RunGet,
};

}  // namespace weft::cli
