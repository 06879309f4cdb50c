#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <array>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/format.h"

namespace weft::cli {
namespace {

constexpr std::string_view kTypesWithQuotas = "SSD DISK ARCHIVE PROVIDED NVDIMM";

struct CountColumn {
  std::string heading;
  std::size_t width;
  std::string value;
};

Result<std::vector<std::string>> StorageTypesNamed(const std::string& list) {
  const std::string upper = absl::AsciiStrToUpper(list);
  if (upper.empty() || upper == "ALL") {
    const std::vector<std::string_view> all = Words(kTypesWithQuotas);
    return std::vector<std::string>(all.begin(), all.end());
  }
  std::vector<std::string> types = absl::StrSplit(upper, ',', absl::SkipEmpty());
  for (const std::string& type : types) {
    if (type != "RAM_DISK" && !IsAmong(type, kTypesWithQuotas)) {
      return Fail(Code::kInvalidArgument, "{} is not a storage type", type);
    }
  }
  return types;
}

class CountTable {
 public:
  CountTable(const Options& options, std::vector<std::string> types)
      : options_(options), types_(std::move(types)) {}

  void PrintHeadings() const { PrintRow({}, &CountColumn::heading, "PATHNAME"); }
  void PrintValues(const Usage& usage, std::string_view path) const {
    PrintRow(usage, &CountColumn::value, path);
  }

 private:
  void PrintRow(const Usage& usage, std::string CountColumn::* text, std::string_view path) const {
    std::string line;
    for (const CountColumn& column : ColumnsOf(usage)) {
      line += fmt::format("{:>{}} ", column.*text, column.width);
    }
    PrintLine("{}{}", line, path);
  }

  std::string Number(std::uint64_t count) const { return FormatSize(count, options_.Has("-h")); }

  void AddQuota(std::vector<CountColumn>& columns, const std::string& heading,
                std::array<std::size_t, 2> widths, std::optional<std::uint64_t> quota = {},
                std::uint64_t used = 0) const {
    std::string left = "inf";
    if (quota) left = used > *quota ? "-" + Number(used - *quota) : Number(*quota - used);
    columns.push_back({heading, widths[0], quota ? Number(*quota) : "none"});
    columns.push_back({"REM_" + heading, widths[1], left});
  }

  std::vector<CountColumn> ColumnsOf(const Usage& usage) const {
    const ContentSummary& summary = usage.summary;
    std::vector<CountColumn> columns;
    for (const std::string& type : types_) AddQuota(columns, type + "_QUOTA", {14, 18});
    if (types_.empty() && (options_.Has("-q") || options_.Has("-u"))) {
      AddQuota(columns, "QUOTA", {12, 15}, usage.name_quota, summary.files + summary.directories);
      AddQuota(columns, "SPACE_QUOTA", {15, 15}, usage.space_quota_bytes, summary.stored_bytes);
    }
    if (types_.empty() && !options_.Has("-u")) {
      columns.insert(columns.end(), {{"DIR_COUNT", 12, Number(summary.directories)},
                                     {"FILE_COUNT", 12, Number(summary.files)},
                                     {"CONTENT_SIZE", 18, Number(summary.length)}});
    }
    if (options_.Has("-e")) {
      const std::string& name = usage.policy_name;
      columns.push_back({"ERASURECODING_POLICY", 20, name == "Replicated" ? name : "EC:" + name});
    }
    if (options_.Has("-s")) {
      columns.insert(columns.end(), {{"SNAPSHOT_LENGTH", 18, "0"},
                                     {"SNAPSHOT_FILE_COUNT", 24, "0"},
                                     {"SNAPSHOT_DIR_COUNT", 24, "0"},
                                     {"SNAPSHOT_SPACE_CONSUMED", 28, "0"}});
    }
    return columns;
  }

  const Options& options_;
  std::vector<std::string> types_;
};

Result<void> RunCount(Shell& shell, const Options& options) {
  const bool quotas = options.Has("-q") || options.Has("-u");
  Result<std::vector<std::string>> types = std::vector<std::string>();
  if (quotas && options.Has("-t")) types = StorageTypesNamed(options.Value("-t"));
  if (!types) return shell.Misuse(types.error());
  if (quotas && options.Has("-x")) PrintLine("q or u option is given, the -x option is ignored.");

  const CountTable table(options, *std::move(types));
  if (options.Has("-v")) table.PrintHeadings();
  ForEachExisting(shell, ExpandOperands(shell, options.operands()),
                  [&](const Item& item) -> Result<void> {
                    ASSIGN_OR_RETURN(const Usage usage, item.fs().GetUsage(item.entry.path));
                    table.PrintValues(usage, item.entry.shown);
                    return {};
                  });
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
        "-t  With -q or -u, only the quotas of these storage types, or of all: always none.\n"
        "-h  Numbers such as 1.5 G.\n"
        "-v  A header line.\n"
        "-e  A column for the erasure-coding policy.\n"
        "-s  Columns for snapshots: always 0.\n"
        "-x  Changes nothing, since Weft has no snapshots to leave out.",
    .examples = "hdfs dfs -count -v -h '/user/*'",
    .syntax = {.flags = "-q -h -v -u -x -e -s", .maybe_valued = "-t", .min_operands = 1},
    .run = RunCount,
};

}  // namespace weft::cli
