#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/format.h"

namespace weft::cli {
namespace {

constexpr const char* kStatTimePattern = "%Y-%m-%d %H:%M:%S";

std::string StatField(char letter, const FileStatus& status) {
  switch (letter) {
    case 'a':
      return fmt::format("{:o}", status.mode);
    case 'A':
      return FormatMode(status.mode);
    case 'b':
      return fmt::to_string(status.length);
    case 'F':
      if (status.type == FileType::kSymlink) return "symlink";
      return status.is_directory() ? "directory" : "regular file";
    case 'g':
      return status.group;
    case 'n':
      return BaseName(status.path);
    case 'o':
      return fmt::to_string(status.block_bytes);
    case 'r':
      return fmt::to_string(status.replication);
    case 'u':
      return status.owner;
    case 'x':
      return FormatTime(status.accessed, kStatTimePattern);
    case 'X':
      return fmt::to_string(status.accessed.time_since_epoch().count());
    case 'y':
      return FormatTime(status.modified, kStatTimePattern);
    case 'Y':
      return fmt::to_string(status.modified.time_since_epoch().count());
    default:
      return {letter};
  }
}

void PrintStat(std::string_view format, const FileStatus& status) {
  std::string line;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      line += format[at];
    } else if (++at < format.size()) {
      line += StatField(format[at], status);
    }
  }
  PrintLine("{}", line);
}

Result<void> RunStat(Shell& shell, const Options& options) {
  Arguments paths = options.operands();
  std::string_view format = "%y";
  if (paths.front().find('%') != std::string::npos) {
    format = paths.front();
    paths = paths.subspan(1);
  }
  if (paths.empty()) {
    return shell.Misuse(
        Error(Code::kInvalidArgument, "Not enough arguments: expected 1 but got 0"));
  }
  const Visit visit = [&](const Item& item) -> Result<void> {
    PrintStat(format, item.entry.status);
    return {};
  };
  ForEachInTrees(shell, ExpandOperands(shell, paths),
                 options.Has("-R") ? Descent::kWhileRead : Descent::kNone, visit);
  return {};
}

}  // namespace

const Subcommand kStat = {
    .name = "-stat",
    .synopsis = "[-R] [format] <path> ...",
    .help =
        "Prints a line for each path, by default %y.\n"
        "%n name    %F type     %b bytes    %o block size    %r replicas\n"
        "%u owner   %g group    %a mode in octal    %A mode as rwx\n"
        "%y, %x  Time of modification, of access, in the local zone.\n"
        "%Y, %X  The same in milliseconds since 1970.\n"
        "-R      All that a directory holds, too.",
    .examples = "hdfs dfs -stat '%b %y %n' /data/report.csv",
    .syntax = {.flags = "-R", .min_operands = 1},
    .run = RunStat,
};

}  // namespace weft::cli
