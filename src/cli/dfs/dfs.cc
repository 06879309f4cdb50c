#include <array>

#include "cli/command.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {

int RunDfs(const Config& config, Arguments arguments) {
  static constexpr std::array kSubcommands = {
      &kAppendToFile, &kCat, &kChecksum, &kConcat, &kDu,   &kGet,  &kLs,      &kMkdir,
      &kMv,           &kPut, &kRm,       &kSetrep, &kStat, &kTail, &kTruncate};
  return RunTool(
      {.name = "dfs",
       .subcommands = kSubcommands,
       .unsupported = "-chgrp -chmod -chown -count -cp -createSnapshot "
                      "-deleteSnapshot -df -dus -expunge -find -getfacl -getfattr -getmerge -head "
                      "-lsr -moveFromLocal -moveToLocal -renameSnapshot -rmdir -rmr -setfacl "
                      "-setfattr -test -text -touch -touchz",
       .usage_exit_code = kExitMinusOne,
       .failure_exit_code = 1},
      config, arguments);
}

}  // namespace weft::cli
