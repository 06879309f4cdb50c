#include <algorithm>
#include <span>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/format.h"

namespace weft::cli {
namespace {

// Hadoop fits the columns of a recursive listing to this many entries at a time.
constexpr std::size_t kEntriesPerBatch = 100;

std::string PolicyColumn(const FileStatus& status) {
  if (status.ec_policy) return status.ec_policy->name;
  return status.type == FileType::kFile ? "Replicated" : "";
}

// Left-aligned and followed by a space, unless the whole column is empty.
std::string TextColumn(const std::string& text, std::size_t width) {
  return width == 0 ? text : fmt::format("{:<{}} ", text, width);
}

class Lister {
 public:
  Lister(Shell& shell, const Options& options, bool recursive)
      : shell_(shell), options_(options), recursive_(recursive && !options.Has("-d")) {}

  Result<void> List(const Item& item) {
    if (item.entry.is_directory() && !options_.Has("-d")) return ListDirectory(item);
    PrintBatch({&item, 1});
    return {};
  }

 private:
  Result<void> ListDirectory(const Item& directory) {
    if (ReaderHasLeft()) return {};
    ASSIGN_OR_RETURN(std::vector<Item> children, ChildrenOf(directory));
    if (children.empty()) return {};
    const bool streamed =
        recursive_ && !options_.Has("-t") && !options_.Has("-S") && !options_.Has("-r");
    if (!streamed) Sort(children);
    if (!recursive_ && !options_.Has("-C")) PrintLine("Found {} items", children.size());
    for (std::span<const Item> rest = children; !rest.empty();) {
      const std::size_t count = streamed ? std::min(rest.size(), kEntriesPerBatch) : rest.size();
      PrintBatch(rest.first(count));
      rest = rest.subspan(count);
    }
    return {};
  }

  // Ties are in order of name, even in reverse.
  void Sort(std::vector<Item>& items) const {
    // Hadoop applies the sorting options only to a listing that is not recursive.
    const bool by_time = !recursive_ && options_.Has("-t");
    const bool by_size = !recursive_ && options_.Has("-S");
    const bool reverse = !recursive_ && options_.Has("-r");
    std::ranges::sort(items, [&](const Item& first, const Item& second) {
      const FileStatus& a = (reverse ? second : first).entry.status;
      const FileStatus& b = (reverse ? first : second).entry.status;
      if (!by_time && !by_size) return a.path < b.path;
      const auto order = by_time ? TimeOf(b) <=> TimeOf(a) : b.length <=> a.length;
      return std::is_eq(order) ? first.entry.path < second.entry.path : std::is_lt(order);
    });
  }

  void PrintBatch(std::span<const Item> items) {
    policy_width_ = 0;
    for (const Item& item : items) Widen(item.entry.status);
    for (const Item& item : items) {
      PrintEntry(item.entry);
      if (recursive_ && item.entry.is_directory()) shell_.Report(ListDirectory(item));
    }
  }

  void Widen(const FileStatus& status) {
    length_width_ = std::max(length_width_, fmt::formatted_size("{}", status.length));
    owner_width_ = std::max(owner_width_, status.owner.size());
    group_width_ = std::max(group_width_, status.group.size());
    policy_width_ = std::max(policy_width_, PolicyColumn(status).size());
  }

  void PrintEntry(const Entry& entry) const {
    const std::string path = options_.Has("-q") ? HideUnprintable(entry.shown) : entry.shown;
    if (options_.Has("-C")) {
      PrintLine("{}", path);
      return;
    }
    const FileStatus& status = entry.status;
    PrintLine("{}{}{}{:>3} {}{}{}{:>{}} {} {}", status.is_directory() ? 'd' : '-',
              FormatMode(status.mode), status.has_acl ? '+' : ' ',
              status.type == FileType::kFile ? fmt::to_string(status.replication) : "-",
              TextColumn(status.owner, owner_width_), TextColumn(status.group, group_width_),
              options_.Has("-e") ? TextColumn(PolicyColumn(status), policy_width_) : "",
              FormatSize(status.length, options_.Has("-h")), length_width_,
              FormatTime(TimeOf(status), "%Y-%m-%d %H:%M"), path);
  }

  FileTime TimeOf(const FileStatus& status) const {
    return options_.Has("-u") ? status.accessed : status.modified;
  }

  Shell& shell_;
  const Options& options_;
  bool recursive_;
  std::size_t length_width_ = 10;
  std::size_t owner_width_ = 0;
  std::size_t group_width_ = 0;
  std::size_t policy_width_ = 0;
};

Result<void> ListOperands(Shell& shell, const Options& options, bool recursive) {
  Lister lister(shell, options, recursive);
  ForEachExisting(shell, ExpandOperands(shell, options.operands(), Reach::kAlsoLocal),
                  [&](const Item& item) { return lister.List(item); });
  return {};
}

Result<void> RunLs(Shell& shell, const Options& options) {
  return ListOperands(shell, options, options.Has("-R"));
}

Result<void> RunLsr(Shell& shell, const Options& options) {
  Warn("lsr: DEPRECATED: Please use 'ls -R' instead.");
  return ListOperands(shell, options, /*recursive=*/true);
}

constexpr Syntax kLsSyntax = {.flags = "-C -d -h -q -R -t -S -r -u -e"};

}  // namespace

const Subcommand kLs = {
    .name = "-ls",
    .synopsis = "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [-e] [<path> ...]",
    .help =
        "Lists mode, replicas, owner, group, size, time and path; by default for your home\n"
        "directory.\n"
        "-C  Paths only.\n"
        "-d  A directory itself, in place of its entries.\n"
        "-h  Sizes such as 1.5 G.\n"
        "-q  A ? for each unprintable character.\n"
        "-R  Subdirectories too.\n"
        "-t  Newest first.\n"
        "-S  Largest first.\n"
        "-r  In reverse order.\n"
        "-u  The time of access, in place of that of modification.\n"
        "-e  A column for the erasure-coding policy.",
    .examples = "hdfs dfs -ls -h /data\nhdfs dfs -ls -C -t '/logs/*.gz'",
    .syntax = kLsSyntax,
    .run = RunLs,
};

const Subcommand kLsr = {
    .name = "-lsr",
    .synopsis = "[<path> ...]",
    .help = "An old name for -ls -R.",
    .examples = "hdfs dfs -lsr /data",
    .syntax = kLsSyntax,
    .run = RunLsr,
};

}  // namespace weft::cli
