#include "cli/mover/command.h"

#include <absl/strings/str_split.h>

#include "cli/balancer/interruption.h"
#include "cli/dfsadmin/name_node_calls.h"
#include "cli/mover/run.h"
#include "client/path.h"
#include "common/text_file.h"

namespace weft::cli {
namespace {

struct MoverErrand {
  Location place;  // Of the first path.
  proto::MoveRequest request{};
};

Result<std::vector<std::string>> PathsForMover(Arguments arguments) {
  ASSIGN_OR_RETURN(const Options options, Options::Parse(kMoverPage.syntax, arguments));
  if (options.Has("-p") && options.Has("-f")) {
    return Fail(Code::kInvalidArgument, "Give -p or -f, not both");
  }
  if (options.Has("-p") == options.operands().empty()) {
    return Fail(Code::kInvalidArgument, "Paths follow -p, which needs at least one");
  }
  std::vector<std::string> paths(options.operands().begin(), options.operands().end());
  if (options.Has("-f")) {
    ASSIGN_OR_RETURN(const std::string text, ReadTextFile(options.Value("-f")));
    paths = absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  }
  // Also for an empty file, as in Hadoop.
  if (paths.empty()) paths.emplace_back("/");
  return paths;
}

Result<MoverErrand> ReadMoverErrand(Shell& shell, Arguments arguments) {
  ASSIGN_OR_RETURN(const auto paths, PathsForMover(arguments));
  MoverErrand errand;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const Location place, shell.Locate(path));
    if (!place.path.starts_with('/')) {
      return Fail(Code::kInvalidArgument, "The path {} is not absolute", path);
    }
    if (errand.place.fs == nullptr) errand.place = place;
    if (place.fs->uri() != errand.place.fs->uri()) {
      return Fail(Code::kInvalidArgument, "{} is not in {}; run a mover for each cluster", path,
                  errand.place.fs->uri());
    }
    ASSIGN_OR_RETURN(*errand.request.add_paths(), client::ResolvePath("/", place.path));
  }
  constexpr std::int64_t kUsualRetries = 10;
  ASSIGN_OR_RETURN(const auto retries, shell.config().GetInt("dfs.mover.retry.max.attempts",
                                                             kUsualRetries, INT32_MIN, INT32_MAX));
  errand.request.set_retries(retries < 0 ? kUsualRetries : retries);
  ASSIGN_OR_RETURN(const auto patience, shell.config().GetDuration("dfs.mover.max-no-move-interval",
                                                                   std::chrono::minutes(1),
                                                                   std::chrono::milliseconds(1)));
  errand.request.set_patience_ms(patience.count());
  return errand;
}

Result<BalancerEnding> CarryOutMoverErrand(Shell& shell, const MoverErrand& errand,
                                           const BalancerStartListener& on_start) {
  for (const std::string& path : errand.request.paths()) {
    if (WasInterrupted()) break;
    // Hadoop passes over a missing path, though in silence.
    const Result<FileStatus> status = errand.place.fs->Stat(path);
    if (status) continue;
    const Code code = status.error().code();
    if (code != Code::kNotFound && code != Code::kPermissionDenied) return status.error();
    Warn(fmt::format("mover: passing over {}: {}", path, status.error().message()));
  }
  ASSIGN_OR_RETURN(const auto name_node, NameNodeOf(shell, errand.place));
  return HoldMoverRun(*name_node, errand.request, [&] { on_start({}); });
}

BalancerExit MoveAndReport(Shell& shell, Arguments arguments,
                           const BalancerStartListener& on_start) {
  const Result<MoverErrand> errand = ReadMoverErrand(shell, arguments);
  const Result<BalancerEnding> ending =
      errand ? CarryOutMoverErrand(shell, *errand, on_start) : errand.error();
  if (!ending) {
    on_start(ending.error());
    shell.Report(ending.error());
    if (ending.error().code() != Code::kInvalidArgument) return BalancerExit::kFailed;
    PrintToStderr(fmt::format("Usage: hdfs {}\n", Synopsis(kMoverPage)));
    return BalancerExit::kMisused;
  }
  on_start(ending->exit == BalancerExit::kLevel ? Result<void>()
                                                : Error(Code::kIo, ending->message));
  const std::string line = ending->message + " Exiting...\n";
  const bool incomplete =
      ending->exit == BalancerExit::kNoPairs || ending->exit == BalancerExit::kNoProgress;
  (incomplete ? PrintToStderr : Print)(line);
  return ending->exit;
}

}  // namespace

int RunMover(const Config& config, Arguments arguments, const BalancerStartListener& on_start) {
  Shell shell(config, kMoverPage.name, kExitMinusOne);
  CatchInterruptions();
  const Instant began = SystemClock().Now();
  const BalancerExit exit = MoveAndReport(shell, arguments, on_start);
  const std::chrono::hh_mm_ss took(
      std::chrono::floor<std::chrono::seconds>(SystemClock().Now() - began));
  std::string time = fmt::format("{}sec", took.seconds().count());
  if (took.minutes().count() > 0) time = fmt::format("{}mins, {}", took.minutes().count(), time);
  if (took.hours().count() > 0) time = fmt::format("{}hrs, {}", took.hours().count(), time);
  PrintLine("{:<24} Mover took {}", BalancerTimeStamp(), time);
  FlushOutput();
  return static_cast<int>(exit);
}

const Subcommand kMoverPage = {
    .name = "mover",
    .synopsis = "[-p <path> ... | -f <local file>]",
    .help =
        "Move blocks to the types of disk that their storage policies ask for; without options,\n"
        "all blocks.\n"
        "-p <path> ...    Only those at and below these paths.\n"
        "-f <local file>  The same, with a path on each line of the file.",
    .examples =
        "hdfs mover\n"
        "hdfs mover -p /logs/2024 /logs/2025\n"
        "hdfs --daemon start mover",
    .syntax = {.flags = "-p", .valued = "-f"},
    .run = nullptr,
};

}  // namespace weft::cli
