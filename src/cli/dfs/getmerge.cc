#include <algorithm>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/copy.h"
#include "cli/files/interruption.h"
#include "cli/files/local_streams.h"

namespace weft::cli {
namespace {

/// Each operand that is a file, and the files directly in each that is a directory. Anything
/// missing is a failure: the result would look whole and not be.
Result<std::vector<Item>> FindMergeSources(Shell& shell, Arguments operands) {
  std::vector<Item> files;
  for (const std::string& operand : operands) {
    ASSIGN_OR_RETURN(const auto matches, ExpandOperand(shell, operand, Reach::kAlsoLocal));
    for (const Item& match : matches) {
      if (!match.entry.exists) return PathError(Code::kNotFound, match.entry);
      std::vector<Item> found = {match};
      if (match.entry.is_directory()) {
        ASSIGN_OR_RETURN(found, ChildrenOf(match));
      }
      std::erase_if(found, [](const Item& item) { return item.entry.is_directory(); });
      std::ranges::sort(found, {}, [](const Item& item) { return item.entry.path; });
      std::ranges::move(found, std::back_inserter(files));
    }
  }
  return files;
}

Result<void> MakeMissingParents(const Store& store, const std::string& path) {
  ASSIGN_OR_RETURN(const Entry parent, store.Lookup(ParentPath(path), ParentPath(path)));
  if (parent.exists || parent.path == path) return {};
  RETURN_IF_ERROR(MakeMissingParents(store, parent.path));
  return store.MakeDirectory(parent, 0777);
}

Result<std::unique_ptr<Sink>> OpenMergeTarget(const Item& target) {
  // That may lead to a file, which holds what the script has written so far.
  if (target.entry.path == "/dev/stdout") return StandardOutput();
  RETURN_IF_ERROR(MakeMissingParents(*target.store, target.entry.path));
  return target.store->Create(target.entry, {.overwrite = true, .direct = target.entry.is_special});
}

Result<void> RunGetmerge(Shell& shell, const Options& options) {
  const Arguments operands = options.operands();
  ASSIGN_OR_RETURN(const Item target, LookupLocalOperand(operands.back()));
  RETURN_IF_ERROR(RequireFile(target.entry));
  ASSIGN_OR_RETURN(const auto files, FindMergeSources(shell, operands.first(operands.size() - 1)));

  const DeferredInterruption interruption;
  Progress progress;
  Amount total{.files = files.size()};
  for (const Item& file : files) total.bytes += file.entry.status.length;
  progress.Expect(total);
  ASSIGN_OR_RETURN(const auto sink, OpenMergeTarget(target));
  for (const Item& file : files) {
    ASSIGN_OR_RETURN(const auto source, file.store->Open(file.entry));
    RETURN_IF_ERROR(Pump(*source, *sink, &progress));
    const bool skipped = file.entry.status.length == 0 && options.Has("-skip-empty-file");
    if (options.Has("-nl") && !skipped) RETURN_IF_ERROR(sink->Write(AsBytes("\n")));
    progress.AddFiles(1);
  }
  return sink->Commit();
}

}  // namespace

const Subcommand kGetmerge = {
    .name = "-getmerge",
    .synopsis = "[-nl] [-skip-empty-file] <src> ... <localdst>",
    .help =
        "Joins files, and those directly in directories, into one file on this host. That is\n"
        "replaced only once the result is whole; a pipe or /dev/stdout is written to.\n"
        "-nl               A line break after each file.\n"
        "-skip-empty-file  But none after an empty one.",
    .examples = "hdfs dfs -getmerge /jobs/42/output result.csv",
    .syntax = {.flags = "-nl -skip-empty-file", .min_operands = 2},
    .run = RunGetmerge,
};

}  // namespace weft::cli
