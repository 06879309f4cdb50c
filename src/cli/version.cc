#include "common/version.h"

#include "cli/commands.h"
#include "cli/launch/daemon_control.h"
#include "cli/shell/json.h"

namespace weft::cli {
namespace {

Result<void> RunVersion(Shell& /*shell*/, const Options& options) {
  if (options.Has("--json")) {
    PrintJson({{"version", Version()}, {"installation", InstallationDirectory()}});
  } else {
    PrintLine("Weft {}\nInstalled in {}", Version(), InstallationDirectory());
  }
  return {};
}

}  // namespace

const Subcommand kVersionPage = {
    .name = "version",
    .synopsis = "[--json]",
    .help = "Print this program's version, and where it is installed.",
    .examples = "hdfs version",
    .syntax = {.flags = "--json", .max_operands = 0},
    .run = RunVersion,
};

}  // namespace weft::cli
