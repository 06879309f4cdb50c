#include "cli/dfsadmin/subcommands.h"
#include "cli/shell/json.h"
#include "common/text.h"
#include "weft/listings.h"

namespace weft::cli {
namespace {

json::object OpenFilesAsJson(const std::vector<FileBeingWritten>& files) {
  json::array list;
  for (const FileBeingWritten& file : files) {
    list.push_back({{"path", file.path},
                    {"client_name", file.client_name},
                    {"client_host", file.client_host}});
  }
  return {{"open_files", std::move(list)}};
}

Result<void> RunListOpenFiles(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Location top,
                   shell.Locate(options.Has("-path") ? options.Value("-path") : "/"));
  const OpenFileFilter filter = options.Has("-blockingDecommission")
                                    ? OpenFileFilter::kBlockingDecommission
                                    : OpenFileFilter::kAll;
  ASSIGN_OR_RETURN(const auto files, Listings(*top.fs).ListOpenFiles(top.path, filter));
  if (options.Has("--json")) {
    PrintJson(OpenFilesAsJson(files));
    return {};
  }
  PrintLine("{:<20}\t{:<20}\t{}", "Client Host", "Client Name", "Open File Path");
  for (const FileBeingWritten& file : files) {
    PrintLine("{:<20}\t{:<20}\t{:>20}", Printable(file.client_host), Printable(file.client_name),
              Printable(file.path));
  }
  return {};
}

}  // namespace

const Subcommand kListOpenFiles = {
    .name = "-listOpenFiles",
    .synopsis = "[-blockingDecommission] [-path <path>] [--json]",
    .help =
        "Print the files that are being written, each with its writer.\n"
        "-blockingDecommission  Only those being written to a DataNode that is leaving service.\n"
        "-path                  Only those at or below this path.",
    .examples = "hdfs dfsadmin -listOpenFiles -path /logs",
    .syntax = {.flags = "-blockingDecommission --json", .valued = "-path", .max_operands = 0},
    .run = RunListOpenFiles,
};

}  // namespace weft::cli
