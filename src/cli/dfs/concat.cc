#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::string_view kConcatSynopsis = "<target path> <src path> <src path> ...";

bool IsExistingFile(const Entry& entry) { return entry.exists && !entry.is_directory(); }

Result<void> RunConcat(Shell& shell, const Options& options) {
  // An operand that matches nothing ends it: going on would join other files than were meant.
  std::vector<Item> files;
  for (const std::string& operand : options.operands()) {
    ASSIGN_OR_RETURN(std::vector<Item> matches, ExpandOperand(shell, operand));
    std::ranges::move(matches, std::back_inserter(files));
  }
  if (files.empty()) {
    return Fail(Code::kInvalidArgument, "Target path not specified. {}", kConcatSynopsis);
  }
  if (files.size() < 3) {
    return Fail(Code::kInvalidArgument, "The number of source paths is less than 2. {}",
                kConcatSynopsis);
  }
  const Item& target = files.front();
  if (!IsExistingFile(target.entry)) {
    return Fail(Code::kNotFound, "Target path {} does not exist or is not file.",
                target.store->Qualify(target.entry.path));
  }
  std::vector<std::string> sources;
  for (const Item& source : std::span(files).subspan(1)) {
    if (!IsExistingFile(source.entry)) {
      return Fail(Code::kNotFound, "{} does not exist or is not file.",
                  source.store->Qualify(source.entry.path));
    }
    RETURN_IF_ERROR(RequireOneCluster(source, target));
    sources.push_back(source.entry.path);
  }
  return target.fs().Concat(target.entry.path, sources);
}

}  // namespace

const Subcommand kConcat = {
    .name = "-concat",
    .synopsis = kConcatSynopsis,
    .help =
        "Moves the sources' blocks to the end of the target, in one step, and removes the "
        "sources.\n"
        "All must be in one directory.",
    .examples = "hdfs dfs -concat /logs/all /logs/monday /logs/tuesday",
    .run = RunConcat,
};

}  // namespace weft::cli
