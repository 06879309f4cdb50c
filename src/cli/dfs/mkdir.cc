#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {
namespace {

Result<void> MakeDirectoryAt(const Item& item, bool with_parents) {
  const Entry& entry = item.entry;
  if (entry.exists && !entry.is_directory()) return PathError(Code::kNotDirectory, entry);
  if (entry.exists && !with_parents) return PathError(Code::kAlreadyExists, entry);
  if (entry.exists) return {};
  Result<void> made = item.fs().Mkdirs(entry.path, 0777, with_parents);
  if (!made && made.error().code() == Code::kNotFound) {
    return PathError(Code::kNotFound, {.shown = item.store->Qualify(ParentPath(entry.path))});
  }
  return made;
}

Result<void> RunMkdir(Shell& shell, const Options& options) {
  for (const Item& item : ExpandOperands(shell, options.operands())) {
    shell.Report(MakeDirectoryAt(item, options.Has("-p")));
  }
  return {};
}

}  // namespace

const Subcommand kMkdir = {
    .name = "-mkdir",
    .synopsis = "[-p] <path> ...",
    .help =
        "Creates directories.\n"
        "-p  Create missing parents, and accept a directory that exists.",
    .examples = "hdfs dfs -mkdir -p /user/alice/input",
    .syntax = {.flags = "-p", .min_operands = 1},
    .run = RunMkdir,
};

}  // namespace weft::cli
