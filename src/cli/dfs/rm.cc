// -rm and -rmdir.

#include <absl/strings/ascii.h>

#include <array>
#include <cstdio>
#include <map>
#include <span>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/progress.h"
#include "common/trash_names.h"
#include "weft/batch.h"
#include "weft/trash.h"

namespace weft::cli {
namespace {

constexpr std::size_t kMaxRemovalsTogether = 2048;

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

/// Whether neither can hold the other, nor the trash that the other goes into.
bool AreIndependent(const Item& first, const Item& second) {
  const std::string& a = first.entry.path;
  const std::string& b = second.entry.path;
  if (!AreLevel(first, second)) return false;
  if (a.find(kTrashName) == std::string::npos && b.find(kTrashName) == std::string::npos)
    return true;
  return ParentPath(a) == ParentPath(b) && !a.ends_with(kTrashName) && !b.ends_with(kTrashName);
}

/// How many of the first items may be removed in any order.
std::size_t CountIndependent(std::span<const Item> items) {
  const std::size_t most = std::min(items.size(), kMaxRemovalsTogether);
  std::size_t count = 1;
  while (count < most && AreIndependent(items.front(), items[count])) ++count;
  return count;
}

class Remover {
 public:
  Remover(Shell& shell, const Options& options, bool recursive)
      : shell_(shell), options_(options), recursive_(recursive) {}

  Result<void> Run() {
    for (const std::string& operand : options_.operands()) {
      RETURN_IF_ERROR(RequireNamedCluster(shell_.config(), operand));
    }
    const std::vector<Item> items =
        ExpandOperands(shell_, options_.operands(), Reach::kClusters,
                       options_.Has("-f") ? Unmatched::kIgnored : Unmatched::kFails);
    // A bar would draw over the question.
    const bool asks = options_.Has("-safely");
    std::optional<Progress> progress;
    if (!asks) progress.emplace().Expect({.files = items.size()});
    for (std::span<const Item> rest = items; !rest.empty();) {
      const std::size_t count = asks ? 1 : CountIndependent(rest);
      RemoveTogether(rest.first(count));
      if (progress) progress->AddFiles(count);
      rest = rest.subspan(count);
    }
    return {};
  }

 private:
  struct Removal {
    const Item* item = nullptr;
    std::optional<std::string> trash_path{};
    bool declined = false;
    Result<void> outcome{};
  };

  void RemoveTogether(std::span<const Item> items) {
    std::vector<Removal> removals;
    removals.reserve(items.size());
    for (const Item& item : items) removals.push_back({.item = &item, .outcome = Check(item)});
    const FileSystem& fs = items.front().fs();
    if (!options_.Has("-skipTrash")) MoveToTrash(fs, removals);
    Batch batch(fs, kMaxRemovalsTogether);
    for (Removal& removal : removals) {
      if (removal.outcome && !removal.trash_path) BeginDeletion(removal, batch);
    }
    Report(batch.Wait());
    for (const Removal& removal : removals) Report(Conclude(removal));
  }

  Result<void> Check(const Item& item) const {
    if (!item.entry.exists) return PathError(Code::kNotFound, item.entry);
    return recursive_ ? Result<void>() : RequireFile(item.entry);
  }

  void MoveToTrash(const FileSystem& fs, std::vector<Removal>& removals) {
    std::vector<std::string> paths;
    for (const Removal& removal : removals) {
      if (removal.outcome) paths.push_back(removal.item->entry.path);
    }
    if (paths.empty()) return;
    auto known = trash_by_uri_.find(fs.uri());
    if (known == trash_by_uri_.end()) {
      known = trash_by_uri_.emplace(fs.uri(), Trash::Of(shell_.config(), fs)).first;
    }
    const Result<Trash>& trash = known->second;
    const std::vector<Trash::Moved> moves =
        trash ? trash->MoveEach(paths) : std::vector<Trash::Moved>(paths.size(), trash.error());
    auto next = moves.begin();
    for (Removal& removal : removals) {
      if (!removal.outcome) continue;
      if (const Trash::Moved& moved = *next++) {
        removal.trash_path = *moved;
      } else {
        removal.outcome = WithTrashAdvice(moved.error());
      }
    }
  }

  void BeginDeletion(Removal& removal, Batch& batch) {
    if (options_.Has("-safely")) {
      const Result<bool> safe = IsSafeToDelete(shell_.config(), *removal.item);
      if (!safe) removal.outcome = safe.error();
      removal.declined = !safe || !*safe;
    }
    if (removal.declined) return;
    batch.Delete(
        removal.item->entry.path,
        [&removal](Result<void> outcome) { removal.outcome = std::move(outcome); }, recursive_);
  }

  static Result<void> Conclude(const Removal& removal) {
    const Item& item = *removal.item;
    if (!removal.outcome) {
      const bool missing = removal.outcome.error().code() == Code::kNotFound;
      return missing ? PathError(Code::kNotFound, item.entry) : removal.outcome;
    }
    if (removal.trash_path) {
      Warn(fmt::format("Moved: '{}' to trash at: {}", item.store->Qualify(item.entry.path),
                       item.store->Qualify(*removal.trash_path)));
    } else if (!removal.declined) {
      PrintLine("Deleted {}", item.entry.shown);
    }
    return {};
  }

  static Error WithTrashAdvice(const Error& error) {
    // Deleting would meet these too.
    const Code code = error.code();
    if (code == Code::kNotFound || code == Code::kReadOnly || code == Code::kSnapshot) return error;
    return Fail(Code::kIo, "{}. Consider using -skipTrash option", error.message());
  }

  void Report(const Result<void>& outcome) {
    const bool missing = !outcome && outcome.error().code() == Code::kNotFound;
    if (!missing || !options_.Has("-f")) shell_.Report(outcome);
  }

  Shell& shell_;
  const Options& options_;
  bool recursive_;
  std::map<std::string, Result<Trash>> trash_by_uri_;
};

Result<void> RunRm(Shell& shell, const Options& options) {
  return Remover(shell, options, options.Has("-r") || options.Has("-R")).Run();
}

Result<void> RunRmr(Shell& shell, const Options& options) {
  Warn("rmr: DEPRECATED: Please use '-rm -r' instead.");
  return Remover(shell, options, /*recursive=*/true).Run();
}

Result<void> RunRmdir(Shell& shell, const Options& options) {
  ForEachExisting(shell, ExpandOperands(shell, options.operands()),
                  [&](const Item& item) -> Result<void> {
                    if (!item.entry.is_directory())
                      return PathError(Code::kNotDirectory, item.entry);
                    ASSIGN_OR_RETURN(const auto children, ChildrenOf(item));
                    if (children.empty()) return item.fs().Delete(item.entry.path);
                    if (options.Has("--ignore-fail-on-non-empty")) return {};
                    return Fail(Code::kNotEmpty, "`{}': Directory is not empty", item.entry.shown);
                  });
  return {};
}

constexpr Syntax kRmSyntax = {.flags = "-f -r -R -skipTrash -safely", .min_operands = 1};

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
    .examples = "hdfs dfs -rm '/logs/2024-*.gz'\nhdfs dfs -rm -r -f -skipTrash /scratch/job-42",
    .syntax = kRmSyntax,
    .run = RunRm,
};

const Subcommand kRmr = {
    .name = "-rmr",
    .synopsis = "[-f] [-skipTrash] [-safely] <src> ...",
    .help = "An old name for -rm -r.",
    .examples = "hdfs dfs -rmr /scratch/job-42",
    .syntax = kRmSyntax,
    .run = RunRmr,
};

const Subcommand kRmdir = {
    .name = "-rmdir",
    .synopsis = "[--ignore-fail-on-non-empty] <dir> ...",
    .help =
        "Deletes empty directories.\n"
        "--ignore-fail-on-non-empty  Leave the others without an error.",
    .examples = "hdfs dfs -rmdir /scratch/job-42",
    .syntax = {.flags = "--ignore-fail-on-non-empty", .min_operands = 1},
    .run = RunRmdir,
};

}  // namespace weft::cli
