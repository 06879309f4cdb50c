// -createSnapshot, -deleteSnapshot and -renameSnapshot.

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "weft/snapshots.h"

namespace weft::cli {
namespace {

/// The first of `least` to `most` operands.
Result<Item> SnapshotRootIn(Shell& shell, const Options& options, std::size_t least,
                            std::size_t most) {
  const std::size_t count = options.operands().size();
  if (count < least || count > most) {
    const char* optional_name = count == 0 ? "<snapshotDir> is missing." : "Too many arguments.";
    return shell.Misuse(
        {Code::kInvalidArgument, least == most ? "Incorrect number of arguments." : optional_name});
  }
  // Hadoop would take the first of several matches.
  ASSIGN_OR_RETURN(Item root, ExpandDestination(shell, options.operands().front()));
  if (!root.entry.exists) return PathError(Code::kNotFound, root.entry);
  if (!root.entry.is_directory()) return PathError(Code::kNotDirectory, root.entry);
  return root;
}

Result<void> RunCreateSnapshot(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Item root, SnapshotRootIn(shell, options, 1, 2));
  const std::string name = options.operands().size() == 2 ? options.operands()[1] : "";
  ASSIGN_OR_RETURN(const std::string path, Snapshots(root.fs()).Create(root.entry.path, name));
  PrintLine("Created snapshot {}", path);
  return {};
}

Result<void> RunDeleteSnapshot(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Item root, SnapshotRootIn(shell, options, 2, 2));
  const std::string& name = options.operands()[1];
  RETURN_IF_ERROR(Snapshots(root.fs()).Delete(root.entry.path, name));
  PrintLine("Deleted snapshot {} under {}", name, root.store->Qualify(root.entry.path));
  return {};
}

Result<void> RunRenameSnapshot(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Item root, SnapshotRootIn(shell, options, 3, 3));
  const std::string& from = options.operands()[1];
  const std::string& to = options.operands()[2];
  RETURN_IF_ERROR(Snapshots(root.fs()).Rename(root.entry.path, from, to));
  PrintLine("Renamed snapshot {} to {} under {}", from, to, root.store->Qualify(root.entry.path));
  return {};
}

}  // namespace

const Subcommand kCreateSnapshot = {
    .name = "-createSnapshot",
    .synopsis = "<dir> [<name>]",
    .help =
        "Keeps all that a directory holds, as it is now, below .snapshot/NAME in it. By default\n"
        "the name is made of the time. The directory must be yours, and a superuser must have\n"
        "run hdfs dfsadmin -allowSnapshot on it.",
    .examples = "hdfs dfs -createSnapshot /data before-cleanup",
    .run = RunCreateSnapshot,
};

const Subcommand kDeleteSnapshot = {
    .name = "-deleteSnapshot",
    .synopsis = "<dir> <name>",
    .help = "Deletes a snapshot, and for good all that only it still holds. No trash applies.",
    .examples = "hdfs dfs -deleteSnapshot /data before-cleanup",
    .run = RunDeleteSnapshot,
};

const Subcommand kRenameSnapshot = {
    .name = "-renameSnapshot",
    .synopsis = "<dir> <old name> <new name>",
    .help = "Gives a snapshot another name.",
    .examples = "hdfs dfs -renameSnapshot /data today yesterday",
    .run = RunRenameSnapshot,
};

}  // namespace weft::cli
