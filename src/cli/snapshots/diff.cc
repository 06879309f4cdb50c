// `hdfs snapshotDiff`.

#include "cli/shell/json.h"
#include "cli/snapshots/reports.h"
#include "weft/snapshots.h"

namespace weft::cli {
namespace {

/// Empty for the present.
std::string SnapshotNameIn(std::string_view operand) {
  if (operand == ".") return "";
  for (const std::string_view prefix : {".snapshot/", "/.snapshot/"}) {
    if (operand.starts_with(prefix)) return std::string(operand.substr(prefix.size()));
  }
  return std::string(operand);
}

std::string DescribeDiffSide(const std::string& name) {
  return name.empty() ? "current directory" : "snapshot " + name;
}

std::string DottedPath(const std::string& relative) {
  return relative.empty() ? "." : "./" + relative;
}

json::object ChangeAsJson(const SnapshotChange& change) {
  using enum SnapshotChange::Kind;
  json::object object = {{"change", "modified"}, {"path", change.path}};
  if (change.kind == kCreated) object["change"] = "created";
  if (change.kind == kDeleted) object["change"] = "deleted";
  if (change.kind == kRenamed) {
    object["change"] = "renamed";
    object["new_path"] = change.new_path;
  }
  return object;
}

Result<void> RunSnapshotDiff(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Location place, shell.Locate(options.operands()[0]));
  ASSIGN_OR_RETURN(const std::string directory, place.fs->Resolve(place.path));
  const std::string from = SnapshotNameIn(options.operands()[1]);
  const std::string to = SnapshotNameIn(options.operands()[2]);
  ASSIGN_OR_RETURN(const auto changes, Snapshots(*place.fs).Diff(directory, from, to));
  if (options.Has("--json")) {
    json::array list;
    for (const SnapshotChange& change : changes) list.push_back(ChangeAsJson(change));
    PrintJson({{"directory", directory}, {"from", from}, {"to", to}, {"changes", std::move(list)}});
    return {};
  }
  PrintLine("Difference between {} and {} under directory {}:", DescribeDiffSide(from),
            DescribeDiffSide(to), directory);
  for (const SnapshotChange& change : changes) {
    const bool renamed = change.kind == SnapshotChange::Kind::kRenamed;
    PrintLine("{}\t{}{}", static_cast<char>(change.kind), DottedPath(change.path),
              renamed ? " -> " + DottedPath(change.new_path) : "");
  }
  Print("\n");
  return {};
}

}  // namespace

const Subcommand kSnapshotDiffPage = {
    .name = "snapshotDiff",
    .synopsis = "[--json] <dir> <from> <to>",
    .help =
        "Print what changed in a directory between two snapshots; a dot stands for the present.\n"
        "A line starts with + for what was created, - deleted, M modified or R renamed. What a\n"
        "created or deleted directory holds is not listed.",
    .examples = "hdfs snapshotDiff /data monday tuesday\nhdfs snapshotDiff /data tuesday .",
    .syntax = {.flags = "--json", .options_anywhere = true, .min_operands = 3, .max_operands = 3},
    .run = RunSnapshotDiff,
    .failure_exit_code = 1,
};

}  // namespace weft::cli
