#include <array>
#include <csignal>

#include "cli/command.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::array kDfsSubcommands = {
    &kAppendToFile, &kCat,      &kChecksum, &kChgrp, &kChmod, &kChown,   &kConcat,
    &kCount,        &kCp,       &kDf,       &kDu,    &kDus,   &kExpunge, &kFind,
    &kGet,          &kGetmerge, &kHead,     &kLs,    &kLsr,   &kMkdir,   &kMoveFromLocal,
    &kMoveToLocal,  &kMv,       &kPut,      &kRm,    &kRmdir, &kRmr,     &kSetrep,
    &kStat,         &kTail,     &kTest,     &kText,  &kTouch, &kTouchz,  &kTruncate};

constexpr auto kDfsAbsences = std::to_array<Absence>({
    {.names = "-getfacl -setfacl",
     .reason = "Weft has no ACLs. -ls shows permissions, and -chmod and -chown change them"},
    {.names = "-getfattr -setfattr", .reason = "Weft has no extended attributes"},
    {.names = "-createSnapshot -deleteSnapshot -renameSnapshot", .reason = "Weft has no snapshots"},
});

}  // namespace

const Tool kDfsTool = {.name = "dfs",
                       .subcommands = kDfsSubcommands,
                       .absences = kDfsAbsences,
                       .usage_exit_code = kExitMinusOne,
                       .failure_exit_code = 1};

int RunDfs(const Config& config, Arguments arguments) {
  // As in Hadoop, `| head` or a limit on file sizes fails a write, and ends no work half-way.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return RunTool(kDfsTool, config, arguments);
}

}  // namespace weft::cli
