#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/copy.h"
#include "cli/files/local_streams.h"

namespace weft::cli {
namespace {

Result<void> RunCat(Shell& shell, const Options& options) {
  const std::unique_ptr<Sink> output = StandardOutput();
  AlignedBuffer buffer;
  ForEachExisting(shell, ExpandOperands(shell, options.operands()),
                  [&](const Item& item) -> Result<void> {
                    RETURN_IF_ERROR(RequireFile(item.entry));
                    ASSIGN_OR_RETURN(const auto source, item.store.Open(item.entry));
                    return Pump(*source, *output, buffer);
                  });
  return {};
}

}  // namespace

const Subcommand kCat = {
    .name = "-cat",
    .synopsis = "<src> ...",
    .help = "Writes the files to standard output.",
    .syntax = {.unsupported = "-ignoreCrc", .min_operands = 1},
    .run = RunCat,
};

}  // namespace weft::cli
