#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/dfs/usage.h"
#include "cli/shell/format.h"
#include "cli/shell/quota_types.h"
#include "weft/quotas.h"

namespace weft::cli {
namespace {

struct CountColumn {
  std::string heading;
  std::size_t width;
  std::string value;
};

Result<std::vector<StorageType>> CountedTypesIn(const std::string& list) {
  if (list.empty() || absl::EqualsIgnoreCase(list, "all")) {
    return std::vector(kTypesWithQuotas.begin(), kTypesWithQuotas.end());
  }
  std::vector<StorageType> types;
  for (const auto name : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    ASSIGN_OR_RETURN(types.emplace_back(), QuotaTypeNamed(std::string(name)));
  }
  return types;
}

class CountTable {
 public:
  CountTable(const Options& options, std::vector<StorageType> types)
      : options_(options),
        types_(std::move(types)),
        only_quotas_(options.Has("-u") || !types_.empty()) {}

  void PrintHeadings() const { PrintRow(ColumnsOf({}, {}), &CountColumn::heading, "PATHNAME"); }

  Result<void> PrintValues(const Item& item) const {
    Usage usage;
    if (!only_quotas_ || options_.Has("-e") || options_.Has("-s")) {
      ASSIGN_OR_RETURN(usage, item.fs().GetUsage(item.entry.path));
    }
    QuotaUsage quotas{.names = usage.summary.files + usage.summary.directories,
                      .stored_bytes = usage.summary.stored_bytes,
                      .name_quota = usage.name_quota,
                      .space_quota_bytes = usage.space_quota_bytes};
    if (only_quotas_) {
      ASSIGN_OR_RETURN(quotas, Quotas(item.fs()).Get(item.entry.path));
    }
    PrintRow(ColumnsOf(usage, quotas), &CountColumn::value, item.entry.shown);
    return {};
  }

 private:
  static void PrintRow(const std::vector<CountColumn>& columns, std::string CountColumn::* text,
                       std::string_view path) {
    std::string line;
    for (const CountColumn& column : columns) {
      line += fmt::format("{:>{}} ", column.*text, column.width);
    }
    PrintLine("{}{}", line, path);
  }

  std::string Number(std::uint64_t count) const { return FormatSize(count, options_.Has("-h")); }

  void AddQuota(std::vector<CountColumn>& columns, const std::string& heading,
                std::array<std::size_t, 2> widths, const std::optional<std::uint64_t>& quota,
                std::uint64_t used) const {
    std::string left = "inf";
    if (quota) left = used > *quota ? "-" + Number(used - *quota) : Number(*quota - used);
    columns.push_back({heading, widths[0], quota ? Number(*quota) : "none"});
    columns.push_back({"REM_" + heading, widths[1], left});
  }

  std::vector<CountColumn> ColumnsOf(const Usage& usage, const QuotaUsage& quotas) const {
    static constexpr TypeUsage kUnlimited{};
    std::vector<CountColumn> columns;
    for (const StorageType type : types_) {
      const auto found = std::ranges::find(quotas.types, type, &TypeUsage::type);
      const TypeUsage& on_type = found == quotas.types.end() ? kUnlimited : *found;
      AddQuota(columns, QuotaTypeName(type) + "_QUOTA", {14, 18}, on_type.quota_bytes,
               on_type.stored_bytes);
    }
    if (types_.empty() && (options_.Has("-q") || options_.Has("-u"))) {
      AddQuota(columns, "QUOTA", {12, 15}, quotas.name_quota, quotas.names);
      AddQuota(columns, "SPACE_QUOTA", {15, 15}, quotas.space_quota_bytes, quotas.stored_bytes);
    }
    if (!only_quotas_) {
      const bool excludes = options_.Has("-x") && !options_.Has("-q");
      const ContentSummary summary = excludes ? OutsideSnapshots(usage) : usage.summary;
      columns.insert(columns.end(), {{"DIR_COUNT", 12, Number(summary.directories)},
                                     {"FILE_COUNT", 12, Number(summary.files)},
                                     {"CONTENT_SIZE", 18, Number(summary.length)}});
    }
    if (options_.Has("-e")) {
      const std::string& name = usage.policy_name;
      columns.push_back({"ERASURECODING_POLICY", 20, name == "Replicated" ? name : "EC:" + name});
    }
    if (options_.Has("-s")) {
      const ContentSummary& kept = usage.in_snapshots;
      columns.insert(columns.end(), {{"SNAPSHOT_LENGTH", 18, Number(kept.length)},
                                     {"SNAPSHOT_FILE_COUNT", 24, Number(kept.files)},
                                     {"SNAPSHOT_DIR_COUNT", 24, Number(kept.directories)},
                                     {"SNAPSHOT_SPACE_CONSUMED", 28, Number(kept.stored_bytes)}});
    }
    return columns;
  }

  const Options& options_;
  std::vector<StorageType> types_;
  bool only_quotas_;
};

Result<void> RunCount(Shell& shell, const Options& options) {
  const bool quotas = options.Has("-q") || options.Has("-u");
  Result<std::vector<StorageType>> types = std::vector<StorageType>();
  if (quotas && options.Has("-t")) types = CountedTypesIn(options.Value("-t"));
  if (!types) return shell.Misuse(types.error());
  if (quotas && options.Has("-x")) PrintLine("q or u option is given, the -x option is ignored.");

  const CountTable table(options, *std::move(types));
  if (options.Has("-v")) table.PrintHeadings();
  ForEachExisting(shell, ExpandOperands(shell, options.operands()),
                  [&](const Item& item) { return table.PrintValues(item); });
  return {};
}

}  // namespace

const Subcommand kCount = {
    .name = "-count",
    .synopsis = "[-q] [-h] [-v] [-t [<storage type>]] [-u] [-x] [-e] [-s] <path> ...",
    .help =
        "Prints how many directories, files and bytes each path holds.\n"
        "-q  First the quotas on names and on space, and what is left of each.\n"
        "-u  Only those.\n"
        "-t  With -q or -u, only the quotas of these storage types, or of all.\n"
        "-h  Numbers such as 1.5 G.\n"
        "-v  A header line.\n"
        "-e  A column for the erasure-coding policy.\n"
        "-s  Columns for what only snapshots hold.\n"
        "-x  Leave that out of the counts. It does not go with -q or -u.",
    .examples = "hdfs dfs -count -v -h '/user/*'\nhdfs dfs -count -v -u -t ssd,archive /data",
    .syntax = {.flags = "-q -h -v -u -x -e -s", .maybe_valued = "-t", .min_operands = 1},
    .run = RunCount,
};

}  // namespace weft::cli
