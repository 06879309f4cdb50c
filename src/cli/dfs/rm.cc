// -rm, -rmdir and -expunge.

#include <absl/strings/ascii.h>

#include <array>
#include <cstdio>
#include <span>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/dfs/trash.h"
#include "cli/shell/progress.h"
#include "weft/batch.h"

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
  if (first.fs().uri() != second.fs().uri()) return false;
  if (a.find(kTrashName) == std::string::npos && b.find(kTrashName) == std::string::npos) {
    return std::ranges::count(a, '/') == std::ranges::count(b, '/');
  }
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
    std::string trash_path{};  // Empty for a deletion.
    bool declined = false;
    Result<void> outcome{};
  };

  void RemoveTogether(std::span<const Item> items) {
    if (trash_ && trash_->uri() != items.front().fs().uri()) trash_.reset();
    emptied_directory_.clear();
    std::vector<Removal> removals(items.size());
    Batch batch(items.front().fs(), kMaxRemovalsTogether);
    for (std::size_t i = 0; i < items.size(); ++i) {
      Removal& removal = removals[i];
      removal.item = &items[i];
      if (const Result<void> begun = Begin(removal, batch); !begun) removal.outcome = begun;
    }
    Report(batch.Wait());
    for (const Removal& removal : removals) Report(Conclude(removal));
  }

  Result<void> Begin(Removal& removal, Batch& batch) {
    const Item& item = *removal.item;
    if (!item.entry.exists) return PathError(Code::kNotFound, item.entry);
    if (!recursive_) RETURN_IF_ERROR(RequireFile(item.entry));
    const auto note = [&removal](Result<void> outcome) { removal.outcome = std::move(outcome); };
    const Result<std::string> trash_path = TrashPathOf(item);
    if (!trash_path) return WithTrashAdvice(trash_path.error());
    if (!trash_path->empty()) {
      removal.trash_path = *trash_path;
      batch.RenameToTrash(item.entry.path, removal.trash_path, note);
      return {};
    }
    if (options_.Has("-safely")) {
      ASSIGN_OR_RETURN(const bool safe, IsSafeToDelete(shell_.config(), item));
      removal.declined = !safe;
    }
    if (!removal.declined) batch.Delete(item.entry.path, note, recursive_);
    return {};
  }

  /// Empty if the item is to be deleted.
  Result<std::string> TrashPathOf(const Item& item) {
    if (options_.Has("-skipTrash")) return "";
    if (!trash_) {
      ASSIGN_OR_RETURN(trash_, Trash::Of(shell_.config(), item.fs()));
    }
    ASSIGN_OR_RETURN(const bool taken, trash_->Takes(item.entry.path));
    if (!taken) return "";
    if (std::string parent = ParentPath(item.entry.path); parent != emptied_directory_) {
      const Result<std::string> place = trash_->MakePlaceFor(parent);
      if (!place) return NotMoved(item, place.error());
      trash_place_ = *place;
      emptied_directory_ = std::move(parent);
    }
    return JoinPath(trash_place_, BaseName(item.entry.path));
  }

  Result<void> Conclude(const Removal& removal) const {
    const Item& item = *removal.item;
    Result<std::string> moved = removal.trash_path;
    if (!removal.outcome) moved = removal.outcome.error();
    if (!moved && !removal.trash_path.empty()) {
      moved = trash_->MoveAgain(item.entry.path, removal.trash_path, moved.error());
    }
    if (!moved && moved.error().code() == Code::kNotFound) {
      return PathError(Code::kNotFound, item.entry);
    }
    if (removal.trash_path.empty()) {
      if (moved && !removal.declined) PrintLine("Deleted {}", item.entry.shown);
      return removal.outcome;
    }
    if (!moved) return WithTrashAdvice(NotMoved(item, moved.error()));
    Warn(fmt::format("Moved: '{}' to trash at: {}", item.store->Qualify(item.entry.path),
                     item.store->Qualify(*moved)));
    return {};
  }

  static Error NotMoved(const Item& item, const Error& cause) {
    return cause.While("Failed to move to trash: " + item.store->Qualify(item.entry.path));
  }

  static Error WithTrashAdvice(const Error& error) {
    return Fail(Code::kIo, "{}. Consider using -skipTrash option", error.message());
  }

  void Report(const Result<void>& outcome) {
    const bool missing = !outcome && outcome.error().code() == Code::kNotFound;
    if (!missing || !options_.Has("-f")) shell_.Report(outcome);
  }

  Shell& shell_;
  const Options& options_;
  bool recursive_;
  std::optional<Trash> trash_;  // That of the items that are being removed together.
  std::string emptied_directory_;
  std::string trash_place_;  // Takes what is removed from emptied_directory_.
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

Result<void> RunExpunge(Shell& shell, const Options& options) {
  const std::string place = options.Has("-fs") ? options.Value("-fs") : "/";
  RETURN_IF_ERROR(RequireNamedCluster(shell.config(), place));
  ASSIGN_OR_RETURN(const Location location, shell.Locate(place));
  ASSIGN_OR_RETURN(const Trash trash, Trash::Of(shell.config(), *location.fs));
  return trash.Expunge(options.Has("-immediate"));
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

const Subcommand kExpunge = {
    .name = "-expunge",
    .synopsis = "[-immediate] [-fs <uri>]",
    .help =
        "Deletes the checkpoints in your trash that are older than fs.trash.interval, and makes\n"
        "what was removed since the last one a new checkpoint.\n"
        "-immediate  Delete all of it now.\n"
        "-fs         The trash of that cluster.",
    .examples = "hdfs dfs -expunge\nhdfs dfs -expunge -immediate",
    .syntax = {.flags = "-immediate", .valued = "-fs", .max_operands = 0},
    .run = RunExpunge,
};

}  // namespace weft::cli
