#include "cli/unoffered/tools.h"

#include <array>

#include "cli/dfsadmin/name_node_calls.h"
#include "hadoop/absent_queries.pb.h"

namespace weft::cli {
namespace {

/// Prints `verdict` if the NameNode lists nothing. That of Apache HDFS may list something.
Result<void> ConfirmNone(Shell& shell, std::string_view method,
                         const client::NameNode::Message& request, std::string_view verdict) {
  ASSIGN_OR_RETURN(const auto name_node, DefaultNameNode(shell));
  ASSIGN_OR_RETURN(const auto page,
                   name_node->Call<hadoop::UnreadPage>(method, request, client::CallKind::kRead));
  if (!page.entries().empty()) {
    return Fail(Code::kUnsupported, "This cluster has some, which only Hadoop's command can show");
  }
  PrintLine("{}", verdict);
  return {};
}

Result<void> ConfirmNoneById(Shell& shell, std::string_view method, std::string_view verdict) {
  hadoop::ListAfterIdRequest request;
  request.set_after_id(0);
  request.mutable_filter();
  return ConfirmNone(shell, method, request, verdict);
}

Result<void> RunGetFileEncryptionInfo(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Location file, shell.Locate(options.Value("-path")));
  ASSIGN_OR_RETURN(const FileStatus status, file.fs->Stat(file.path));
  if (status.encrypted) {
    return Fail(Code::kUnsupported, "{} is encrypted; only Hadoop's command can show how",
                status.path);
  }
  return Fail(Code::kNotFound, "No FileEncryptionInfo found for path {}", options.Value("-path"));
}

Result<void> RunListCachePools(Shell& shell, const Options& /*options*/) {
  hadoop::ListCachePoolsRequest request;
  request.set_after_name("");
  return ConfirmNone(shell, "listCachePools", request, "Found 0 results.");
}

constexpr Subcommand kListZones = {
    .name = "-listZones",
    .help = "Print an empty line, since Weft has no encryption zones.",
    .examples = "hdfs crypto -listZones",
    .syntax = {.max_operands = 0},
    .run = [](Shell& shell,
              const Options&) { return ConfirmNoneById(shell, "listEncryptionZones", ""); },
};

constexpr Subcommand kListReencryptionStatus = {
    .name = "-listReencryptionStatus",
    .help = "Print an empty line, since no zone is ever encrypted anew.",
    .examples = "hdfs crypto -listReencryptionStatus",
    .syntax = {.max_operands = 0},
    .run = [](Shell& shell,
              const Options&) { return ConfirmNoneById(shell, "listReencryptionStatus", ""); },
};

constexpr Subcommand kGetFileEncryptionInfo = {
    .name = "-getFileEncryptionInfo",
    .synopsis = "-path <path>",
    .help = "Say that the file is not encrypted, and exit with 2, as Hadoop does for such a file.",
    .examples = "hdfs crypto -getFileEncryptionInfo -path /data/a",
    .syntax = {.valued = "-path", .required = "-path", .max_operands = 0},
    .run = RunGetFileEncryptionInfo,
};

constexpr Subcommand kListDirectives = {
    .name = "-listDirectives",
    .synopsis = "[-stats] [-path <path>] [-pool <pool>] [-id <id>]",
    .help = "Say that there are no cache directives.",
    .examples = "hdfs cacheadmin -listDirectives",
    .syntax = {.flags = "-stats", .valued = "-path -pool -id", .max_operands = 0},
    .run =
        [](Shell& shell, const Options&) {
          return ConfirmNoneById(shell, "listCacheDirectives", "Found 0 entries");
        },
};

constexpr Subcommand kListPools = {
    .name = "-listPools",
    .synopsis = "[-stats] [<name>]",
    .help = "Say that there are no cache pools.",
    .examples = "hdfs cacheadmin -listPools",
    .syntax = {.flags = "-stats", .options_anywhere = true, .max_operands = 1},
    .run = RunListCachePools,
};

constexpr std::array kCryptoSubcommands = {&kListZones, &kListReencryptionStatus,
                                           &kGetFileEncryptionInfo};
constexpr std::array kCacheAdminSubcommands = {&kListDirectives, &kListPools};

constexpr auto kCryptoAbsences = std::to_array<Absence>(
    {{.names = "-createZone -provisionTrash -reencryptZone",
      .reason = "Weft has no encryption zones. Encrypt the DataNodes' disks instead"}});
constexpr auto kCacheAdminAbsences = std::to_array<Absence>(
    {{.names = "-addDirective -modifyDirective -removeDirective -removeDirectives -addPool "
               "-modifyPool -removePool",
      .reason = "Weft has no cache directives or pools. The DataNodes' page cache keeps what is "
                "read often"}});

}  // namespace

const Tool kCryptoTool = {.name = "crypto",
                          .subcommands = kCryptoSubcommands,
                          .absences = kCryptoAbsences,
                          .usage_exit_code = 1,
                          .failure_exit_code = 2};

const Tool kCacheAdminTool = {.name = "cacheadmin",
                              .subcommands = kCacheAdminSubcommands,
                              .absences = kCacheAdminAbsences,
                              .usage_exit_code = 1,
                              .failure_exit_code = 2};

}  // namespace weft::cli
