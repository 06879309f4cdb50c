// -saveNamespace, -fetchImage and -rollEdits.

#include "cli/dfsadmin/each_name_node.h"
#include "cli/dfsadmin/subcommands.h"
#include "cli/files/interruption.h"
#include "client/checkpoint/image.h"
#include "client/checkpoint/remote.h"
#include "common/nameservice.h"
#include "common/text.h"

namespace weft::cli {
namespace {

// Hadoop's reckoning of how old an image may be at a shutdown.
Result<ImageAge> AgeAllowedAtShutdown(const Config& config) {
  using std::chrono::seconds;
  ASSIGN_OR_RETURN(const auto period,
                   config.GetDuration("dfs.namenode.checkpoint.period", seconds(3600), seconds(1)));
  ASSIGN_OR_RETURN(const auto edits,
                   config.GetInt("dfs.namenode.checkpoint.txns", 1'000'000, 0, INT64_MAX >> 16));
  ASSIGN_OR_RETURN(
      const auto periods,
      config.GetInt("dfs.namenode.missing.checkpoint.periods.before.shutdown", 3, 0, 1000));
  return ImageAge{.time = std::chrono::duration_cast<seconds>(period) * periods,
                  .edits = static_cast<std::uint64_t>(edits * periods)};
}

Result<void> RunSaveNamespace(Shell& shell, const Options& options) {
  ImageAge allowed;
  if (options.Has("-beforeShutdown")) {
    ASSIGN_OR_RETURN(allowed, AgeAllowedAtShutdown(shell.config()));
  }
  return ForEachNameNode(shell, [&](const Admin& admin, const std::string& name) -> Result<void> {
    const std::string whose = name.empty() ? "" : " for " + name;
    const Result<bool> saved = admin.SaveNamespace(allowed);
    if (!saved && !name.empty()) Warn("Save namespace failed" + whose);
    RETURN_IF_ERROR(saved);
    PrintLine("{}{}", *saved ? "Save namespace successful" : "No extra checkpoint has been made",
              whose);
    return {};
  });
}

Result<void> RunFetchImage(Shell& shell, const Options& options) {
  const std::string& directory = options.operands().front();
  if (directory.empty()) return Fail(Code::kInvalidArgument, "The directory's name is empty");
  ASSIGN_OR_RETURN(const Nameservice nameservice, FindNameservice(shell.config(), ""));
  const DeferredInterruption interruption;
  ASSIGN_OR_RETURN(const auto checkpoint,
                   client::OpenMostAdvanced(nameservice.Addresses(), {}, CheckNotInterrupted));
  ASSIGN_OR_RETURN(const std::string path,
                   client::WriteImage(*checkpoint, LocalDisk(), directory, CheckNotInterrupted));
  PrintLine("{}", Printable(path));
  return {};
}

Result<void> RunRollEdits(Shell& shell, const Options& /*options*/) {
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const std::uint64_t next, admin.RollEdits());
  PrintLine("Successfully rolled edit logs.\nNew segment starts at txid {}", next);
  return {};
}

}  // namespace

const Subcommand kSaveNamespace = {
    .name = "-saveNamespace",
    .synopsis = "[-beforeShutdown]",
    .help =
        "Have each NameNode write an image of its namespace into images/ in its name directory.\n"
        "Safe mode is not needed.\n"
        "-beforeShutdown  Not if it has a recent one.",
    .examples = "hdfs dfsadmin -saveNamespace",
    .syntax = {.flags = "-beforeShutdown", .max_operands = 0},
    .run = RunSaveNamespace,
};

const Subcommand kFetchImage = {
    .name = "-fetchImage",
    .synopsis = "<local directory>",
    .help =
        "Back up the namespace as it is now into one file, fsimage_<txid>, and print its path.\n"
        "`hdfs namenode -importCheckpoint` restores it.",
    .examples = "hdfs dfsadmin -fetchImage /backup/hdfs",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunFetchImage,
};

const Subcommand kRollEdits = {
    .name = "-rollEdits",
    .help = "Print the txid of the next edit. Weft's journal needs no rolling.",
    .examples = "hdfs dfsadmin -rollEdits",
    .syntax = {.max_operands = 0},
    .run = RunRollEdits,
};

}  // namespace weft::cli
