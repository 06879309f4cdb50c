// -allowSnapshot, -disallowSnapshot and -provisionSnapshotTrash.

#include "cli/dfsadmin/subcommands.h"
#include "weft/snapshots.h"

namespace weft::cli {
namespace {

Result<void> RunAllowSnapshot(Shell& shell, const Options& options) {
  const std::string& operand = options.operands().front();
  ASSIGN_OR_RETURN(const Location directory, shell.Locate(operand));
  RETURN_IF_ERROR(Snapshots(*directory.fs).Allow(directory.path));
  PrintLine("Allowing snapshot on {} succeeded", operand);
  return {};
}

Result<void> RunDisallowSnapshot(Shell& shell, const Options& options) {
  const std::string& operand = options.operands().front();
  ASSIGN_OR_RETURN(const Location directory, shell.Locate(operand));
  RETURN_IF_ERROR(Snapshots(*directory.fs).Disallow(directory.path));
  PrintLine("Disallowing snapshot on {} succeeded", operand);
  return {};
}

Result<void> ProvisionAndTell(const Snapshots& snapshots, const std::string& directory) {
  ASSIGN_OR_RETURN(const std::string trash, snapshots.ProvisionTrash(directory));
  PrintLine("Successfully provisioned snapshot trash at {}", trash);
  return {};
}

Result<void> RunProvisionSnapshotTrash(Shell& shell, const Options& options) {
  const bool all = options.Has("-all");
  if (all != options.operands().empty()) {
    return Fail(Code::kInvalidArgument, "Give either a directory or -all");
  }
  ASSIGN_OR_RETURN(const Location place, shell.Locate(all ? "/" : options.operands().front()));
  const Snapshots snapshots(*place.fs);
  if (!all) return ProvisionAndTell(snapshots, place.path);
  ASSIGN_OR_RETURN(const auto directories, snapshots.ListDirectories());
  for (const SnapshottableDirectory& directory : directories) {
    shell.Report(ProvisionAndTell(snapshots, directory.status.path));
  }
  return {};
}

}  // namespace

const Subcommand kAllowSnapshot = {
    .name = "-allowSnapshot",
    .synopsis = "<dir>",
    .help = "Let a directory's owner take snapshots of it, with hdfs dfs -createSnapshot.",
    .examples = "hdfs dfsadmin -allowSnapshot /data",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunAllowSnapshot,
};

const Subcommand kDisallowSnapshot = {
    .name = "-disallowSnapshot",
    .synopsis = "<dir>",
    .help = "Undo -allowSnapshot. The directory's snapshots must be deleted, and its .Trash empty.",
    .examples = "hdfs dfsadmin -disallowSnapshot /data",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunDisallowSnapshot,
};

const Subcommand kProvisionSnapshotTrash = {
    .name = "-provisionSnapshotTrash",
    .synopsis = "<dir> | -all",
    .help =
        "Create .Trash, open to all users, in a snapshottable directory. It takes what is removed\n"
        "there if the NameNode has dfs.namenode.snapshot.trashroot.enabled.\n"
        "-all  In every snapshottable directory.",
    .examples = "hdfs dfsadmin -provisionSnapshotTrash /data",
    .syntax = {.flags = "-all", .max_operands = 1},
    .run = RunProvisionSnapshotTrash,
};

}  // namespace weft::cli
