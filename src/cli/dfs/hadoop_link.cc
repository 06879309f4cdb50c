#include "cli/dfs/hadoop_link.h"

#include "cli/files/entry.h"
#include "cli/shell/options.h"

namespace weft::cli {

Result<Invocation> AsCalledBy(std::string_view program, Result<Invocation> invocation) {
  if (!invocation || BaseName(program) != "hadoop") return invocation;
  std::string& command = invocation->command;
  if (IsAmong(command, "--help -help -h help")) {
    command = "fs";
    invocation->arguments = {"-usage"};
  }
  if (command == "fs") command = "dfs";
  // Hadoop passes these on to `hdfs` too.
  if (IsAmong(command, "dfs dfsadmin fsck version")) return invocation;
  return Fail(Code::kInvalidArgument, "this is Weft, which serves `hadoop fs`{}",
              command.empty() ? "" : fmt::format(" but not `hadoop {}`", command));
}

}  // namespace weft::cli
