#include <cstdio>

#include "cli/debug/subcommands.h"

namespace weft::cli {
namespace {

/// What keeps the path from being verified, to follow its name.
Result<std::optional<std::string_view>> ObstacleToVerifying(const Location& file) {
  const Result<FileStatus> status = file.fs->Stat(file.path);
  if (!status && status.error().code() == Code::kNotFound) return "does not exist";
  RETURN_IF_ERROR(status);
  if (status->type != FileType::kFile) return "is not a regular file";
  ASSIGN_OR_RETURN(const bool closed, file.fs->IsFileClosed(file.path));
  if (!closed) return "is not closed";
  if (!status->ec_policy) return "is not erasure coded";
  return std::nullopt;
}

Result<void> RunVerifyEc(Shell& shell, const Options& options) {
  const std::string shown = options.Value("-file");
  ASSIGN_OR_RETURN(const Location file, shell.Locate(shown));
  ASSIGN_OR_RETURN(const auto obstacle, ObstacleToVerifying(file));
  if (obstacle) return GiveUp(shell, fmt::format("File {} {}.", shown, *obstacle));

  const auto name_of = [](const BlockLocation& group) {
    return fmt::format("blk_{}", group.block_id);
  };
  ASSIGN_OR_RETURN(std::vector<BlockLocation> groups, file.fs->Locate(file.path));
  if (options.Has("-blockId")) {
    const std::string wanted = options.Value("-blockId");
    std::erase_if(groups, [&](const BlockLocation& group) { return name_of(group) != wanted; });
    if (groups.empty()) {
      return GiveUp(shell, fmt::format("File {} has no block group {}.", shown, wanted));
    }
  }
  for (const BlockLocation& group : groups) {
    PrintLine("Checking EC block group: {}", name_of(group));
    std::fflush(stdout);
    const Result<void> verified = file.fs->admin().VerifyBlockGroup(file.path, group);
    if (verified) {
      PrintLine("Status: OK");
      continue;
    }
    RETURN_IF_ERROR(GiveUp(shell, "Status: ERROR, message: " + verified.error().message()));
    if (!options.Has("-skipFailureBlocks")) break;
  }
  if (shell.exit_code() == 0 && !options.Has("-blockId")) {
    PrintLine("\nAll EC block group status: OK");
  }
  return {};
}

}  // namespace

const Subcommand kVerifyEc = {
    .name = "-verifyEC",
    .synopsis = "-file <file> [-blockId <blk_Id>] [-skipFailureBlocks]",
    .help =
        "Reads every block of a striped file, and checks its parity against its data.\n"
        "-blockId            Only this group.\n"
        "-skipFailureBlocks  Go on after a group that fails.",
    .examples = "hdfs debug verifyEC -file /data/big.tar",
    .syntax = {.flags = "-skipFailureBlocks",
               .valued = "-file -blockId",
               .required = "-file",
               .max_operands = 0},
    .run = RunVerifyEc,
};

}  // namespace weft::cli
