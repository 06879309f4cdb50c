#include <algorithm>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/waiting.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr std::chrono::seconds kTimeForEachDot{10};

Result<void> AwaitReplication(const Item& file, int replication) {
  const auto print = [](std::string_view text) {
    Print(text);
    FlushOutput();
  };
  bool warned = false;
  const auto is_reached = [&]() -> Result<bool> {
    ASSIGN_OR_RETURN(const auto blocks, file.fs().Locate(file.entry.path));
    const auto other = std::ranges::find_if(blocks, [&](const BlockLocation& block) {
      return std::ssize(block.replicas) != replication;
    });
    if (other == blocks.end()) return true;
    if (std::ssize(other->replicas) > replication && !std::exchange(warned, true)) {
      print("\nWARNING: the waiting time may be long for DECREASING the number of replications.\n");
    }
    return false;
  };
  print(fmt::format("Waiting for {} ...", file.entry.shown));
  for (bool reached = false; !reached;) {
    ASSIGN_OR_RETURN(reached, HoldsWithin(kTimeForEachDot, is_reached));
    print(reached ? " done\n" : ".");
  }
  return {};
}

Result<void> RunSetrep(Shell& shell, const Options& options) {
  const auto replication = ParseInteger<std::int16_t>(options.operands().front());
  if (!replication) {
    shell.set_exit_code(kExitMinusOne);
    return Error(Code::kInvalidArgument, "Illegal replication, a positive integer expected");
  }
  if (*replication < 1) {
    return shell.Misuse(Error(Code::kInvalidArgument, "replication must be >= 1"));
  }
  std::vector<Item> awaited;
  const Visit visit = [&](const Item& item) -> Result<void> {
    const Entry& entry = item.entry;
    if (entry.is_directory()) return {};
    if (entry.status.ec_policy) {
      PrintLine("Did not set replication for: {}, because it's an erasure coded file.",
                entry.shown);
    } else {
      RETURN_IF_ERROR(item.fs().SetReplication(entry.path, *replication));
      PrintLine("Replication {} set: {}", *replication, entry.shown);
      if (options.Has("-w")) awaited.push_back(item);
    }
    return {};
  };
  ForEachInTrees(shell, ExpandOperands(shell, options.operands().subspan(1)), Descent::kAll, visit);
  for (const Item& file : awaited) shell.Report(AwaitReplication(file, *replication));
  return {};
}

}  // namespace

const Subcommand kSetrep = {
    .name = "-setrep",
    .synopsis = "[-R] [-w] <rep> <path> ...",
    .help =
        "Sets the number of replicas of a file, or of every replicated file below a directory.\n"
        "-w  Wait until each block has that many, which takes as many DataNodes.\n"
        "-R  Changes nothing.",
    .examples = "hdfs dfs -setrep -w 2 /scratch",
    .syntax = {.flags = "-R -w", .min_operands = 2},
    .run = RunSetrep,
};

}  // namespace weft::cli
