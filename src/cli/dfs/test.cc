#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {
namespace {

constexpr std::string_view kTestFlags = "-d -e -f -s -w -r -z";

Result<bool> PassesTest(std::string_view flag, const Item& item) {
  const FileStatus& status = item.entry.status;
  if (!item.entry.exists) return false;
  if (flag == "-e") return true;
  if (flag == "-d") return status.is_directory();
  if (flag == "-f") return status.type == FileType::kFile;
  if (flag == "-s") return status.length > 0;
  if (flag == "-z") return status.length == 0;
  const Result<void> allowed =
      item.fs().CheckAccess(item.entry.path, flag == "-w" ? Access::kWrite : Access::kRead);
  if (allowed) return true;
  const Code code = allowed.error().code();
  if (code == Code::kPermissionDenied || code == Code::kNotFound) return false;
  return allowed.error();
}

Result<void> RunTest(Shell& shell, const Options& options) {
  std::vector<std::string_view> flags = Words(kTestFlags);
  std::erase_if(flags, [&](std::string_view flag) { return !options.Has(flag); });
  if (flags.size() != 1) {
    return shell.Misuse(Error(Code::kInvalidArgument, flags.empty()
                                                          ? "No test flag given"
                                                          : "Only one test flag is allowed"));
  }
  const Reach reach = IsAmong(flags.front(), "-r -w") ? Reach::kClusters : Reach::kAlsoLocal;
  for (const Item& item : ExpandOperands(shell, options.operands(), reach)) {
    ASSIGN_OR_RETURN(const bool passes, PassesTest(flags.front(), item));
    if (!passes) shell.set_exit_code(1);
  }
  return {};
}

}  // namespace

const Subcommand kTest = {
    .name = "-test",
    .synopsis = "-[defswrz] <path>",
    .help =
        "Exits with 0 if the path exists and passes one test, and otherwise with 1.\n"
        "-e  No more than that.\n"
        "-d  It is a directory.\n"
        "-f  It is a file.\n"
        "-s  It has bytes.\n"
        "-z  It has none.\n"
        "-r  You may read it.\n"
        "-w  You may write it.",
    .examples = "hdfs dfs -test -e /jobs/42/output/_SUCCESS",
    .syntax = {.flags = kTestFlags, .min_operands = 1, .max_operands = 1},
    .run = RunTest,
};

}  // namespace weft::cli
