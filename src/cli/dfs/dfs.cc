#include <array>
#include <csignal>

#include "cli/command.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::array kDfsSubcommands = {&kAppendToFile,
                                        &kCat,
                                        &kChecksum,
                                        &kChgrp,
                                        &kChmod,
                                        &kChown,
                                        &kConcat,
                                        &kCount,
                                        &kCp,
                                        &kCreateSnapshot,
                                        &kDeleteSnapshot,
                                        &kDf,
                                        &kDu,
                                        &kDus,
                                        &kExpunge,
                                        &kFind,
                                        &kGet,
                                        &kGetfacl,
                                        &kGetfattr,
                                        &kGetmerge,
                                        &kHead,
                                        &kLs,
                                        &kLsr,
                                        &kMkdir,
                                        &kMoveFromLocal,
                                        &kMoveToLocal,
                                        &kMv,
                                        &kPut,
                                        &kRenameSnapshot,
                                        &kRm,
                                        &kRmdir,
                                        &kRmr,
                                        &kSetfacl,
                                        &kSetfattr,
                                        &kSetrep,
                                        &kStat,
                                        &kTail,
                                        &kTest,
                                        &kText,
                                        &kTouch,
                                        &kTouchz,
                                        &kTruncate};

}  // namespace

const Tool kDfsTool = {.name = "dfs",
                       .subcommands = kDfsSubcommands,
                       .usage_exit_code = kExitMinusOne,
                       .failure_exit_code = 1};

int RunDfs(const Config& config, Arguments arguments) {
  // As in Hadoop, `| head` or a limit on file sizes fails a write, and ends no work half-way.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return RunTool(kDfsTool, config, arguments);
}

}  // namespace weft::cli
