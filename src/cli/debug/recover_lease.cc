#include "cli/debug/subcommands.h"
#include "cli/shell/waiting.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr std::chrono::milliseconds kPauseBetweenRecoveries{5000};

Result<void> RunRecoverLease(Shell& shell, const Options& options) {
  const auto tries = ParseInteger<int>(options.Has("-retries") ? options.Value("-retries") : "1");
  if (!tries) {
    return Fail(Code::kInvalidArgument, "-retries takes a number, not {}",
                options.Value("-retries"));
  }
  const std::string shown = options.Value("-path");
  ASSIGN_OR_RETURN(const Location file, shell.Locate(shown));
  for (int tried = 1;; ++tried) {
    const Result<bool> recovered = file.fs->RecoverLease(file.path);
    if (recovered && *recovered) {
      PrintLine("recoverLease SUCCEEDED on {}", shown);
      return {};
    }
    Warn(recovered ? "recoverLease returned false."
                   : "recoverLease got exception: " + recovered.error().message());
    if (tried >= *tries || (!recovered && recovered.error().code() == Code::kNotFound)) {
      return GiveUp(shell, fmt::format("Giving up on recoverLease for {} after {} {}.", shown,
                                       tried, tried == 1 ? "try" : "tries"));
    }
    Warn(fmt::format("Retrying in {} ms...", kPauseBetweenRecoveries.count()));
    // The pause ends as soon as a recovery that is under way does.
    RETURN_IF_ERROR(HoldsWithin(kPauseBetweenRecoveries, [&] {
      if (!recovered) return false;
      const Result<bool> closed = file.fs->IsFileClosed(file.path);
      return closed && *closed;
    }));
    Warn(fmt::format("Retry #{}", tried));
  }
}

}  // namespace

const Subcommand kRecoverLease = {
    .name = "-recoverLease",
    .synopsis = "-path <path> [-retries <num-retries>]",
    .help =
        "Takes a file from its writer, and closes it with all that was flushed.\n"
        "-retries  How often to try in all, 5 s apart; by default once.",
    .examples = "hdfs debug recoverLease -path /logs/app.log -retries 3",
    .syntax = {.valued = "-path -retries", .required = "-path", .max_operands = 0},
    .run = RunRecoverLease,
};

}  // namespace weft::cli
