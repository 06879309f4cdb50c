#include <array>

#include "cli/command.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {

int RunDfs(const Config& config, Arguments arguments) {
  static constexpr std::array kSubcommands = {&kCat,   &kChecksum, &kDu,  &kGet, &kLs,
                                              &kMkdir, &kMv,       &kPut, &kRm,  &kStat};
  return RunTool(
      {.name = "dfs",
       .subcommands = kSubcommands,
       .unsupported = "-appendToFile -chgrp -chmod -chown -concat -count -cp -createSnapshot "
                      "-deleteSnapshot -df -dus -expunge -find -getfacl -getfattr -getmerge -head "
                      "-lsr -moveFromLocal -moveToLocal -renameSnapshot -rmdir -rmr -setfacl "
                      "-setfattr -setrep -tail -test -text -touch -touchz -truncate",
       .usage_exit_code = kExitMinusOne,
       .failure_exit_code = 1},
      config, arguments);
}

}  // namespace weft::cli
