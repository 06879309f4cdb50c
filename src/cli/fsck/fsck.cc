#include <array>
#include <cstdio>

#include "cli/commands.h"
#include "cli/fsck/question.h"
#include "cli/fsck/summary.h"

namespace weft::cli {
namespace {

int FsckExitCode(std::string_view last_line) {
  constexpr auto kEndings =
      std::to_array<std::pair<std::string_view, int>>({{"is HEALTHY", 0},
                                                       {"does not exist", 0},
                                                       {"is EXCESS", 0},
                                                       {"is CORRUPT", 1},
                                                       {"is DECOMMISSIONED", 2},
                                                       {"is DECOMMISSIONING", 3},
                                                       {"is IN MAINTENANCE", 4},
                                                       {"is ENTERING MAINTENANCE", 5},
                                                       {"is STALE", 6}});
  for (const auto& [ending, code] : kEndings) {
    if (last_line.ends_with(ending)) return code;
  }
  return last_line.starts_with("Incorrect blockId format:") ? 0 : kExitMinusOne;
}

Result<int> PrintFsckReport(const FsckQuestion& question) {
  int exit_code = kExitMinusOne;
  RETURN_IF_ERROR(question.Ask([&](std::string_view line) {
    PrintLine("{}", line);
    exit_code = FsckExitCode(line);
  }));
  return exit_code;
}

Result<int> PrintFsckTotals(const FsckQuestion& question) {
  FsckSummary summary;
  std::string last_line;
  std::string line_before;
  RETURN_IF_ERROR(question.Ask([&](std::string_view line) {
    summary.Take(line);
    if (!line.empty()) line_before = std::exchange(last_line, line);
  }));
  if (last_line.ends_with("FAILED")) return Error(Code::kIo, line_before);
  if (summary.totals().empty()) return Error(Code::kNotFound, last_line);
  PrintJson(summary.totals());
  return FsckExitCode(last_line);
}

/// One answer to -list-corruptfileblocks.
struct CorruptBlockPage {
  std::uint64_t blocks = 0;
  std::string cookie;
  /// What it says besides, which is why it failed.
  std::optional<std::string> complaint;

  void TakeRemark(std::string_view line) {
    constexpr std::string_view kCookie = "Cookie:\t";
    if (line.starts_with(kCookie)) {
      cookie = line.substr(kCookie.size());
    } else if (line.starts_with("FSCK ended at ")) {
      // Weft goes on to say here if the blocks may come back.
      const std::size_t stop = line.find(". ");
      if (stop != std::string_view::npos) Warn(line.substr(stop + 2));
    } else if (line.starts_with("Path '")) {
      Warn(line);
    } else if (!complaint && !line.empty() && !line.starts_with("FSCK started by ") &&
               !line.starts_with("The filesystem under path ")) {
      complaint = line;
    }
  }
};

Result<int> PrintCorruptBlocks(FsckQuestion question) {
  std::uint64_t count = 0;
  while (true) {
    CorruptBlockPage page;
    const Result<void> asked = question.Ask([&](std::string_view line) {
      if (!line.starts_with("blk_")) return page.TakeRemark(line);
      if (count++ == 0) {
        PrintLine("The list of corrupt blocks under path '{}' are:", question.path());
      }
      ++page.blocks;
      PrintLine("{}", line);
    });
    if (page.complaint && page.complaint->starts_with("Access denied for user")) {
      PrintLine("Failed to open path '{}': Permission denied", question.path());
    }
    if (page.complaint) return Error(Code::kIo, *page.complaint);
    RETURN_IF_ERROR(asked);
    if (page.blocks == 0) break;
    question.ContinueAfter(page.cookie);
  }
  PrintLine("The filesystem under path '{}' has {} CORRUPT blocks", question.path(), count);
  return count == 0 ? 0 : kExitMinusOne;
}

Result<int> AskFsck(Shell& shell, FsckQuestion question, bool as_json) {
  if (as_json && (question.lists_corrupt_blocks() || question.describes_blocks())) {
    return Fail(Code::kInvalidArgument,
                "--json does not go with -list-corruptfileblocks or -blockId");
  }
  RETURN_IF_ERROR(question.Direct(shell));
  const auto print = as_json ? PrintFsckTotals : PrintFsckReport;
  Result<int> exit_code =
      question.lists_corrupt_blocks() ? PrintCorruptBlocks(std::move(question)) : print(question);
  if (exit_code && std::fflush(stdout) != 0) {
    return Fail(Code::kIo, "Unable to write to standard output");
  }
  return exit_code;
}

}  // namespace

int RunFsck(const Config& config, Arguments arguments) {
  std::vector<std::string> words(arguments.begin(), arguments.end());
  const bool as_json = std::erase(words, "--json") > 0;
  Shell shell(config, "fsck", kExitMinusOne);
  Result<FsckQuestion> question = FsckQuestion::Parse(words);
  if (!question || arguments.empty()) {
    if (!question) shell.Report(question.error());
    PrintToStderr("Usage: hdfs " + HelpOf(kFsckPage));
    return kExitMinusOne;
  }
  const Result<int> exit_code = AskFsck(shell, *std::move(question), as_json);
  if (exit_code) return *exit_code;
  shell.Report(exit_code.error());
  return shell.exit_code();
}

}  // namespace weft::cli
