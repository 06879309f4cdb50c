#include <array>
#include <boost/json/parse.hpp>
#include <cstdio>

#include "cli/commands.h"
#include "cli/fsck/question.h"
#include "cli/shell/json.h"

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

/// On one line. The last of the NameNode's lines has the members that give the verdict.
Result<int> PrintFsckJson(const FsckQuestion& question) {
  std::string last_line;
  const Result<void> asked = question.Ask([&](std::string_view line) {
    Print(line);
    last_line = line;
  });
  if (!last_line.empty()) Print("\n");
  RETURN_IF_ERROR(asked);
  std::error_code malformed;
  json::value verdict = json::parse('{' + last_line, malformed);
  if (malformed) return Fail(Code::kProtocol, "the report ends without a verdict");
  if (const json::string* error = verdict.get_object()["error"].if_string()) {
    return Error(Code::kIo, std::string(*error));
  }
  return verdict.get_object()["status"] == "HEALTHY" ? 0 : 1;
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

Result<int> PrintFsckAnswer(FsckQuestion question) {
  if (question.wants_json()) return PrintFsckJson(question);
  if (question.lists_corrupt_blocks()) return PrintCorruptBlocks(std::move(question));
  return PrintFsckReport(question);
}

Result<int> AskFsck(Shell& shell, FsckQuestion question) {
  RETURN_IF_ERROR(question.Direct(shell));
  Result<int> exit_code = PrintFsckAnswer(std::move(question));
  if (exit_code && std::fflush(stdout) != 0) {
    return Fail(Code::kIo, "Unable to write to standard output");
  }
  return exit_code;
}

}  // namespace

int RunFsck(const Config& config, Arguments arguments) {
  Shell shell(config, "fsck", kExitMinusOne);
  Result<FsckQuestion> question = FsckQuestion::Parse(arguments);
  if (!question || arguments.empty()) {
    if (!question) shell.Report(question.error());
    PrintToStderr("Usage: hdfs " + HelpOf(kFsckPage));
    return kExitMinusOne;
  }
  const Result<int> exit_code = AskFsck(shell, *std::move(question));
  if (exit_code) return *exit_code;
  shell.Report(exit_code.error());
  return shell.exit_code();
}

}  // namespace weft::cli
