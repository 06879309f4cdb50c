#include "cli/dfsadmin/name_node_calls.h"
#include "cli/dfsadmin/subcommands.h"
#include "cli/shell/json.h"
#include "common/text.h"
#include "hadoop/operator_calls.pb.h"

namespace weft::cli {
namespace {

using OpenFile = hadoop::ListOpenFilesResponse::Entry;

Result<std::vector<OpenFile>> FetchOpenFiles(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Location top,
                   shell.Locate(options.Has("-path") ? options.Value("-path") : "/"));
  ASSIGN_OR_RETURN(const auto name_node, NameNodeOf(shell, top));

  hadoop::ListOpenFilesRequest request;
  ASSIGN_OR_RETURN(*request.mutable_path(), top.fs->Resolve(top.path));
  request.add_types(options.Has("-blockingDecommission") ? hadoop::BLOCKING_DECOMMISSION
                                                         : hadoop::ALL_OPEN_FILES);
  std::vector<OpenFile> files;
  while (true) {
    request.set_after_id(files.empty() ? 0 : files.back().id());
    ASSIGN_OR_RETURN(const auto page, name_node->Call<hadoop::ListOpenFilesResponse>(
                                          "listOpenFiles", request, client::CallKind::kRepeatable));
    files.insert(files.end(), page.entries().begin(), page.entries().end());
    if (!page.has_more() || page.entries().empty()) return files;
  }
}

json::object OpenFilesAsJson(const std::vector<OpenFile>& files) {
  json::array list;
  for (const OpenFile& file : files) {
    list.push_back({{"path", file.path()},
                    {"client_name", file.client_name()},
                    {"client_host", file.client_host()}});
  }
  return {{"open_files", std::move(list)}};
}

Result<void> RunListOpenFiles(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const std::vector<OpenFile> files, FetchOpenFiles(shell, options));
  if (options.Has("--json")) {
    PrintJson(OpenFilesAsJson(files));
    return {};
  }
  PrintLine("{:<20}\t{:<20}\t{}", "Client Host", "Client Name", "Open File Path");
  for (const OpenFile& file : files) {
    PrintLine("{:<20}\t{:<20}\t{:>20}", Printable(file.client_host()),
              Printable(file.client_name()), Printable(file.path()));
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
