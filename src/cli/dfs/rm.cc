#include <absl/strings/ascii.h>

#include <array>
#include <cstdio>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/dfs/trash.h"

namespace weft::cli {
namespace {

// End of input counts as no.
bool Confirm(const std::string& question) {
  PrintToStderr(question + " (Y or N) ");
  std::array<char, 64> line{};
  if (std::fgets(line.data(), line.size(), stdin) == nullptr) return false;
  return IsAmong(absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.data())), "y yes");
}

Result<bool> IsSafeToDelete(const Config& config, const Item& item) {
  ASSIGN_OR_RETURN(const std::int64_t limit,
                   config.GetInt("hadoop.shell.safely.delete.limit.num.files", 100));
  if (limit == 0) return true;
  ASSIGN_OR_RETURN(const ContentSummary summary, item.fs().Summarize(item.entry.path));
  if (summary.files <= static_cast<std::uint64_t>(limit)) return true;
  if (Confirm(fmt::format("Proceed deleting {} files?", summary.files))) return true;
  Warn("Delete aborted at user request.");
  return false;
}

Result<void> RemoveItem(const Config& config, const Options& options, const Item& item) {
  const bool recursive = options.Has("-r") || options.Has("-R");
  if (!item.entry.exists) return PathError(Code::kNotFound, item.entry);
  if (!recursive) RETURN_IF_ERROR(RequireFile(item.entry));
  if (!options.Has("-skipTrash")) {
    const Result<bool> moved = MoveToTrash(config, item);
    if (!moved) {
      return Fail(Code::kIo, "{}. Consider using -skipTrash option", moved.error().message());
    }
    if (*moved) return {};
  }
  if (options.Has("-safely")) {
    ASSIGN_OR_RETURN(const bool safe, IsSafeToDelete(config, item));
    if (!safe) return {};
  }
  RETURN_IF_ERROR(item.fs().Delete(item.entry.path, recursive));
  PrintLine("Deleted {}", item.entry.shown);
  return {};
}

Result<void> RunRm(Shell& shell, const Options& options) {
  for (const std::string& operand : options.operands()) {
    RETURN_IF_ERROR(RequireNamedCluster(shell.config(), operand));
  }
  const auto report = [&](const Result<void>& outcome) {
    const bool missing = !outcome && outcome.error().code() == Code::kNotFound;
    if (!missing || !options.Has("-f")) shell.Report(outcome);
  };
  for (const std::string& operand : options.operands()) {
    if (const Result<std::vector<Item>> items = ExpandOperand(shell, operand)) {
      for (const Item& item : *items) report(RemoveItem(shell.config(), options, item));
    } else {
      report(items.error());
    }
  }
  return {};
}

}  // namespace

const Subcommand kRm = {
    .name = "-rm",
    .synopsis = "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...",
    .help =
        "Deletes files. If fs.trash.interval is set, here or on the NameNode, moves them to\n"
        ".Trash/Current in your home directory.\n"
        "-f          A missing path is no error.\n"
        "-r, -R      Directories too, with all in them.\n"
        "-skipTrash  Delete at once.\n"
        "-safely     Ask before deleting more files than\n"
        "            hadoop.shell.safely.delete.limit.num.files (100).",
    .syntax = {.flags = "-f -r -R -skipTrash -safely", .min_operands = 1},
    .run = RunRm,
};

}  // namespace weft::cli
