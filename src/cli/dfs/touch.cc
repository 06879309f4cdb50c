// -touch and -touchz.

#include <algorithm>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/destination.h"
#include "cli/shell/format.h"
#include "common/clock.h"
#include "common/taken.h"

namespace weft::cli {
namespace {

FileTime FileTimeNow() { return FileTime(std::chrono::milliseconds(SystemClock().UnixMillis())); }

Result<void> CreateEmptyFile(const Item& item) {
  const auto stream = item.fs().Create(item.entry.path);
  if (stream) return (*stream)->Close();
  // Somebody else was quicker, and what they wrote must stay.
  if (IsNameTaken(stream.error().code())) return {};
  return stream.error();
}

Result<void> RequireParent(const Item& item) {
  return CheckDestination(*item.store, item.entry, 1, /*overwrite=*/true);
}

Result<void> TouchEmpty(const Item& item) {
  const Entry& entry = item.entry;
  RETURN_IF_ERROR(RequireParent(item));
  RETURN_IF_ERROR(RequireFile(entry));
  if (!entry.exists) return CreateEmptyFile(item);
  // The NameNode's length leaves out what an open file's last block holds.
  ASSIGN_OR_RETURN(const bool closed, item.fs().IsFileClosed(entry.path));
  ASSIGN_OR_RETURN(const FileStatus status, item.fs().Stat(entry.path));
  if (status.length > 0) {
    return Fail(Code::kInvalidArgument, "`{}': Not a zero-length file", entry.shown);
  }
  if (!closed) return Fail(Code::kAlreadyBeingCreated, "`{}': Is being written", entry.shown);
  // Hadoop replaces the file, and with it whatever has been appended since the check.
  const FileTime now = FileTimeNow();
  return item.fs().SetTimes(entry.path, now, now);
}

Result<void> RunTouchz(Shell& shell, const Options& options) {
  for (const Item& item : ExpandOperands(shell, options.operands())) shell.Report(TouchEmpty(item));
  return {};
}

Result<void> TouchItem(const Item& item, const Options& options, std::optional<FileTime> given) {
  RETURN_IF_ERROR(RequireParent(item));
  if (!item.entry.exists) {
    if (options.Has("-c")) return {};
    RETURN_IF_ERROR(CreateEmptyFile(item));
    if (!given) return {};
  }
  const std::optional time = given.value_or(FileTimeNow());
  const bool both = options.Has("-m") == options.Has("-a");
  return item.fs().SetTimes(item.entry.path, both || options.Has("-m") ? time : std::nullopt,
                            both || options.Has("-a") ? time : std::nullopt);
}

Result<void> RunTouch(Shell& shell, const Options& options) {
  std::vector<std::string> paths(options.operands().begin(), options.operands().end());
  std::string stamp = options.Value("-t");
  // Hadoop takes this one option after a path too.
  if (const auto late = std::find(paths.begin() + 1, paths.end(), "-t"); paths.end() - late > 1) {
    stamp = late[1];
    paths.erase(late, late + 2);
  }
  const std::optional<FileTime> time =
      stamp.empty() ? std::nullopt : ParseTime(stamp, "%Y%m%d:%H%M%S");
  if (!stamp.empty() && !time) {
    return shell.Misuse(
        Fail(Code::kInvalidArgument,
             "Unable to parse the specified timestamp {}. The expected format is yyyyMMdd:HHmmss",
             stamp));
  }
  for (const Item& item : ExpandOperands(shell, paths))
    shell.Report(TouchItem(item, options, time));
  return {};
}

}  // namespace

const Subcommand kTouch = {
    .name = "-touch",
    .synopsis = "[-a] [-m] [-t <yyyyMMdd:HHmmss>] [-c] <path> ...",
    .help =
        "Sets the times of access and modification to now. A missing path becomes an empty file.\n"
        "-a  Only that of access.\n"
        "-m  Only that of modification.\n"
        "-t  To this local time instead.\n"
        "-c  Create nothing.",
    .examples = "hdfs dfs -touch /data/ready\nhdfs dfs -touch -m -t 20260131:235959 /data/january",
    .syntax = {.flags = "-a -m -c", .valued = "-t", .min_operands = 1},
    .run = RunTouch,
};

const Subcommand kTouchz = {
    .name = "-touchz",
    .synopsis = "<path> ...",
    .help = "Creates empty files. Fails on one that has bytes or is being written.",
    .examples = "hdfs dfs -touchz /jobs/42/output/_SUCCESS",
    .syntax = {.min_operands = 1},
    .run = RunTouchz,
};

}  // namespace weft::cli
