#include <absl/strings/escaping.h>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {
namespace {

Result<void> PrintChecksum(const Item& item, bool with_block_size) {
  RETURN_IF_ERROR(RequireFile(item.entry));
  ASSIGN_OR_RETURN(const auto checksum, item.fs().Checksum(item.entry.path));
  PrintLine(
      "{}\t{}{}", item.entry.shown,
      checksum ? checksum->algorithm + '\t' + absl::BytesToHexString(checksum->bytes) : "NONE",
      with_block_size ? fmt::format("\tBlockSize={}", item.entry.status.block_bytes) : "");
  return {};
}

Result<void> RunChecksum(Shell& shell, const Options& options) {
  ForEachExisting(shell, ExpandOperands(shell, options.operands()),
                  [&](const Item& item) { return PrintChecksum(item, options.Has("-v")); });
  return {};
}

}  // namespace

const Subcommand kChecksum = {
    .name = "-checksum",
    .synopsis = "[-v] <src> ...",
    .help =
        "Prints each file's checksum, which the DataNodes compute. To compare files of different\n"
        "block sizes or policies, add -D dfs.checksum.combine.mode=COMPOSITE_CRC.\n"
        "-v  Also print the block size.",
    .examples = "hdfs dfs -checksum /data/a /backup/a",
    .syntax = {.flags = "-v", .min_operands = 1},
    .run = RunChecksum,
};

}  // namespace weft::cli
