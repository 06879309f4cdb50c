#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/waiting.h"
#include "common/text.h"

namespace weft::cli {
namespace {

Result<void> AwaitTruncation(const Item& file, std::uint64_t length) {
  PrintLine("Waiting for {} ...", file.entry.shown);
  FlushOutput();
  for (bool closed = false; !closed;) {
    ASSIGN_OR_RETURN(closed, HoldsWithin(std::chrono::hours(1),
                                         [&] { return file.fs().IsFileClosed(file.entry.path); }));
  }
  PrintLine("Truncated {} to length: {}", file.entry.shown, length);
  return {};
}

Result<void> RunTruncate(Shell& shell, const Options& options) {
  const auto length = ParseInteger<std::uint64_t>(options.operands().front());
  if (!length) {
    shell.set_exit_code(kExitMinusOne);
    return Fail(Code::kInvalidArgument, "Illegal length, a non-negative integer expected");
  }
  const Arguments paths = options.operands().subspan(1);
  for (const std::string& path : paths) RETURN_IF_ERROR(RequireNamedCluster(shell.config(), path));

  std::vector<Item> awaited;
  const Visit truncate = [&](const Item& item) -> Result<void> {
    const Entry& file = item.entry;
    if (!file.exists) return PathError(Code::kNotFound, file);
    RETURN_IF_ERROR(RequireFile(file));
    ASSIGN_OR_RETURN(const bool done, item.fs().Truncate(file.path, *length));
    if (done) {
      PrintLine("Truncated {} to length: {}", file.shown, *length);
    } else if (options.Has("-w")) {
      awaited.push_back(item);
    } else {
      PrintLine(
          "Truncating {} to length: {}. Wait for block recovery to complete before further "
          "updating this file.",
          file.shown, *length);
    }
    return {};
  };
  for (const Item& item : ExpandOperands(shell, paths)) {
    const FileStatus& status = item.entry.status;
    // This ends the run, as in Hadoop: the length may be wrong for the other files too.
    if (item.entry.exists && !status.is_directory() && *length > status.length) {
      return shell.Misuse(
          Fail(Code::kInvalidArgument,
               "Cannot truncate to a larger file size. Current size: {}, truncate size: {}.",
               status.length, *length));
    }
    shell.Report(truncate(item));
  }
  for (const Item& file : awaited) shell.Report(AwaitTruncation(file, *length));
  return {};
}

}  // namespace

const Subcommand kTruncate = {
    .name = "-truncate",
    .synopsis = "[-w] <length> <path> ...",
    .help =
        "Cuts replicated files down to that many bytes.\n"
        "-w  Wait until DataNodes have cut the last block, and the file can be written again.",
    .examples = "hdfs dfs -truncate -w 1048576 /logs/app.log",
    .syntax = {.flags = "-w", .min_operands = 2},
    .run = RunTruncate,
};

}  // namespace weft::cli
