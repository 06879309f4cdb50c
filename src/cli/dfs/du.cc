// -du and -df.

#include <cmath>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/dfs/usage.h"
#include "cli/shell/format.h"

namespace weft::cli {
namespace {

using UsageRows = std::vector<std::vector<std::string>>;

Result<void> ShowDiskUsage(Shell& shell, const Options& options, bool totals) {
  const bool human = options.Has("-h");
  UsageRows rows;
  const Visit measure = [&](const Item& item) -> Result<void> {
    ASSIGN_OR_RETURN(const Usage usage, item.fs().GetUsage(item.entry.path));
    const ContentSummary summary = options.Has("-x") ? OutsideSnapshots(usage) : usage.summary;
    rows.push_back({FormatSize(summary.length, human), FormatSize(summary.stored_bytes, human),
                    item.entry.shown});
    return {};
  };
  ForEachExisting(shell, ExpandOperands(shell, options.operands()),
                  [&](const Item& item) -> Result<void> {
                    if (totals || !item.entry.is_directory()) return measure(item);
                    ASSIGN_OR_RETURN(const auto children, ChildrenOf(item));
                    ForEachExisting(shell, children, measure);
                    return {};
                  });
  if (options.Has("-v") && !rows.empty()) {
    rows.insert(rows.begin(), {"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"});
  }
  Print(FormatColumns(rows, "<<<"));
  return {};
}

Result<void> RunDus(Shell& shell, const Options& options) {
  Warn("dus: DEPRECATED: Please use 'du -s' instead.");
  return ShowDiskUsage(shell, options, /*totals=*/true);
}

Result<void> RunDf(Shell& shell, const Options& options) {
  const bool human = options.Has("-h");
  const std::string root = "/";
  const Arguments paths = options.operands().empty() ? Arguments(&root, 1) : options.operands();
  UsageRows rows = {{"Filesystem", "Size", "Used", "Available", "Use%"}};
  ForEachExisting(shell, ExpandOperands(shell, paths), [&](const Item& item) -> Result<void> {
    ASSIGN_OR_RETURN(const FsStats stats, item.fs().admin().GetFsStats());
    const double share = stats.capacity_bytes == 0 ? 0
                                                   : static_cast<double>(stats.used_bytes) /
                                                         static_cast<double>(stats.capacity_bytes);
    rows.push_back({item.fs().uri(), FormatSize(stats.capacity_bytes, human),
                    FormatSize(stats.used_bytes, human), FormatSize(stats.remaining_bytes, human),
                    fmt::format("{}%", std::lround(100 * share))});
    return {};
  });
  if (rows.size() > 1) Print(FormatColumns(rows, "<>>>>"));
  return {};
}

constexpr Syntax kDuSyntax = {.flags = "-s -h -v -x"};

}  // namespace

const Subcommand kDu = {
    .name = "-du",
    .synopsis = "[-s] [-h] [-v] [-x] [<path> ...]",
    .help =
        "Prints the size of each entry of a directory, and the space that it takes with all its\n"
        "replicas or parity.\n"
        "-s  One total for each path.\n"
        "-h  Sizes such as 1.5 G.\n"
        "-v  A header line.\n"
        "-x  Leave out what only snapshots hold.",
    .examples = "hdfs dfs -du -h /data\nhdfs dfs -du -s '/logs/2026-*'",
    .syntax = kDuSyntax,
    .run = [](Shell& shell,
              const Options& options) { return ShowDiskUsage(shell, options, options.Has("-s")); },
};

const Subcommand kDus = {
    .name = "-dus",
    .synopsis = "[-h] [-v] [<path> ...]",
    .help = "An old name for -du -s.",
    .examples = "hdfs dfs -dus /data",
    .syntax = kDuSyntax,
    .run = RunDus,
};

const Subcommand kDf = {
    .name = "-df",
    .synopsis = "[-h] [<path> ...]",
    .help =
        "Prints the size, and the used and free space, of the cluster that each path is in.\n"
        "-h  Sizes such as 1.5 G.",
    .examples = "hdfs dfs -df -h",
    .syntax = {.flags = "-h"},
    .run = RunDf,
};

}  // namespace weft::cli
