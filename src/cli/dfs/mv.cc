#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/destination.h"

namespace weft::cli {
namespace {

Result<void> MoveItem(const Item& source, const Item& destination) {
  const Entry& from = source.entry;
  RETURN_IF_ERROR(RequireOneCluster(source, destination));
  ASSIGN_OR_RETURN(const Entry to, TargetOf(*destination.store, from, destination.entry));
  RETURN_IF_ERROR(CheckNotIntoItself(*source.store, from, *destination.store, to));
  if (to.exists) return PathError(Code::kAlreadyExists, to);
  return source.fs().Rename(from.path, to.path);
}

Result<void> RunMv(Shell& shell, const Options& options) {
  const Arguments operands = options.operands();
  ASSIGN_OR_RETURN(const Item destination, ExpandDestination(shell, operands.back()));
  const std::vector<Item> sources = ExpandOperands(shell, operands.first(operands.size() - 1));
  RETURN_IF_ERROR(
      CheckDestination(*destination.store, destination.entry, sources.size(), /*overwrite=*/false));
  ForEachExisting(shell, sources,
                  [&](const Item& source) { return MoveItem(source, destination); });
  return {};
}

}  // namespace

const Subcommand kMv = {
    .name = "-mv",
    .synopsis = "<src> ... <dst>",
    .help = "Renames a path, or moves several into a directory. Never replaces anything.",
    .examples = "hdfs dfs -mv '/incoming/*.csv' /data",
    .syntax = {.min_operands = 2},
    .run = RunMv,
};

}  // namespace weft::cli
