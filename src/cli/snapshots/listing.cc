// `hdfs lsSnapshottableDir` and `hdfs lsSnapshot`.

#include "cli/shell/format.h"
#include "cli/shell/json.h"
#include "cli/snapshots/reports.h"
#include "weft/snapshots.h"

namespace weft::cli {
namespace {

/// Directories as -ls has them, with two further columns before the path.
class DirectoryTable {
 public:
  void Add(const FileStatus& status, const std::string& first, const std::string& second) {
    rows_.push_back({'d' + FormatMode(status.mode), fmt::to_string(status.replication),
                     status.owner, status.group, fmt::to_string(status.length),
                     FormatTime(status.modified, "%Y-%m-%d %H:%M"), first, second, status.path});
  }

  /// As in Hadoop, no rows make an empty line.
  void Show() const { Print(rows_.empty() ? "\n" : FormatColumns(rows_, "<><<><>><", " ")); }

 private:
  std::vector<std::vector<std::string>> rows_;
};

json::object DirectoryAsJson(const FileStatus& status) {
  return {{"path", status.path},
          {"owner", status.owner},
          {"group", status.group},
          {"mode", fmt::format("{:o}", status.mode)},
          {"modified", status.modified.time_since_epoch().count()}};
}

Result<void> RunLsSnapshottableDir(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Location root, shell.Locate("/"));
  ASSIGN_OR_RETURN(const auto directories, Snapshots(*root.fs).ListDirectories());
  if (options.Has("--json")) {
    json::array list;
    for (const SnapshottableDirectory& directory : directories) {
      json::object one = DirectoryAsJson(directory.status);
      one["snapshots"] = directory.snapshots;
      one["max_snapshots"] = directory.max_snapshots;
      list.push_back(std::move(one));
    }
    PrintJson({{"directories", std::move(list)}});
    return {};
  }
  DirectoryTable table;
  for (const SnapshottableDirectory& directory : directories) {
    table.Add(directory.status, fmt::to_string(directory.snapshots),
              fmt::to_string(directory.max_snapshots));
  }
  table.Show();
  return {};
}

Result<void> RunLsSnapshot(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Location directory, shell.Locate(options.operands().front()));
  ASSIGN_OR_RETURN(const auto snapshots, Snapshots(*directory.fs).List(directory.path));
  if (options.Has("--json")) {
    json::array list;
    for (const SnapshotStatus& snapshot : snapshots) {
      json::object one = DirectoryAsJson(snapshot.status);
      one["name"] = snapshot.name;
      one["id"] = snapshot.id;
      one["deleted"] = snapshot.deleted;
      list.push_back(std::move(one));
    }
    PrintJson({{"snapshots", std::move(list)}});
    return {};
  }
  DirectoryTable table;
  for (const SnapshotStatus& snapshot : snapshots) {
    table.Add(snapshot.status, fmt::to_string(snapshot.id),
              snapshot.deleted ? "DELETED" : "ACTIVE");
  }
  table.Show();
  return {};
}

}  // namespace

const Subcommand kLsSnapshottableDirPage = {
    .name = "lsSnapshottableDir",
    .synopsis = "[--json]",
    .help =
        "List your directories that may have snapshots, or for a superuser, everyone's. Before\n"
        "each path come its number of snapshots and the most that it may have.",
    .examples = "hdfs lsSnapshottableDir",
    .syntax = {.flags = "--json", .max_operands = 0},
    .run = RunLsSnapshottableDir,
    .failure_exit_code = 1,
};

const Subcommand kLsSnapshotPage = {
    .name = "lsSnapshot",
    .synopsis = "[--json] <dir>",
    .help = "List a directory's snapshots, each with the time when it was taken and its id.",
    .examples = "hdfs lsSnapshot /data",
    .syntax = {.flags = "--json", .options_anywhere = true, .min_operands = 1, .max_operands = 1},
    .run = RunLsSnapshot,
    .failure_exit_code = 1,
};

}  // namespace weft::cli
