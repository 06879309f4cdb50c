#include <algorithm>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/format.h"

namespace weft::cli {
namespace {

struct UsageRow {
  std::string size;
  std::string stored;
  std::string path;
};

void PrintUsageTable(const std::vector<UsageRow>& rows) {
  std::size_t size_width = 0;
  std::size_t stored_width = 0;
  for (const UsageRow& row : rows) {
    size_width = std::max(size_width, row.size.size());
    stored_width = std::max(stored_width, row.stored.size());
  }
  for (const UsageRow& row : rows) {
    PrintLine("{:<{}}  {:<{}}  {}", row.size, size_width, row.stored, stored_width, row.path);
  }
}

Result<void> RunDu(Shell& shell, const Options& options) {
  const bool human = options.Has("-h");
  std::vector<UsageRow> rows;
  const Visit measure = [&](const Item& item) -> Result<void> {
    ASSIGN_OR_RETURN(const ContentSummary summary, item.fs().Summarize(item.entry.path));
    rows.push_back({.size = FormatSize(summary.length, human),
                    .stored = FormatSize(summary.stored_bytes, human),
                    .path = item.entry.shown});
    return {};
  };
  ForEachExisting(shell, ExpandOperands(shell, options.operands()),
                  [&](const Item& item) -> Result<void> {
                    if (options.Has("-s") || !item.entry.is_directory()) return measure(item);
                    ASSIGN_OR_RETURN(const auto children, ChildrenOf(item));
                    ForEachExisting(shell, children, measure);
                    return {};
                  });
  if (options.Has("-v") && !rows.empty()) {
    rows.insert(rows.begin(), {.size = "SIZE",
                               .stored = "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS",
                               .path = "FULL_PATH_NAME"});
  }
  PrintUsageTable(rows);
  return {};
}

}  // namespace

const Subcommand kDu = {
    .name = "-du",
    .synopsis = "[-s] [-h] [-v] [<path> ...]",
    .help =
        "Prints the size of each entry of a directory, and the space that it takes with all its\n"
        "replicas or parity.\n"
        "-s  One total for each path.\n"
        "-h  Sizes such as 1.5 G.\n"
        "-v  A header line.",
    .syntax = {.flags = "-s -h -v", .unsupported = "-x"},
    .run = RunDu,
};

}  // namespace weft::cli
