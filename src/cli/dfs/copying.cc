// -put, -moveFromLocal, -get and -cp, which differ only in where their operands are.

#include <absl/strings/ascii.h>

#include <algorithm>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/copy.h"
#include "cli/files/destination.h"
#include "cli/files/local_streams.h"
#include "common/text.h"

namespace weft::cli {
namespace {

/// `letters` is what follows -p.
Result<Attributes> AttributesNamed(const std::string& letters) {
  const std::string lower = absl::AsciiStrToLower(letters.empty() ? "top" : letters);
  if (lower.find_first_not_of("topax") != std::string::npos) {
    return Fail(Code::kInvalidArgument, "-p{}: Only t, o, p, a and x may follow -p", letters);
  }
  const auto has = [&](const char* any) { return lower.find_first_of(any) != std::string::npos; };
  return Attributes{
      .times = has("t"), .owner = has("o"), .mode = has("pa"), .acl = has("a"), .xattrs = has("x")};
}

Result<CopyOptions> ReadCopyOptions(Shell& shell, const Options& options) {
  CopyOptions how{.sink = {.overwrite = options.Has("-f"),
                           .direct = options.Has("-d"),
                           .single_replica = options.Has("-l")},
                  .crc_files = options.Has("-crc")};
  if (options.Has("-p")) {
    const Result<Attributes> attributes = AttributesNamed(options.Value("-p"));
    if (!attributes) return shell.Misuse(attributes.error());
    how.preserve = *attributes;
  }
  for (const std::string_view option : {"-t", "-q"}) {
    if (!options.Has(option)) continue;
    const auto count = ParseInteger<std::int32_t>(options.Value(option));
    if (!count) {
      return shell.Misuse(
          Fail(Code::kInvalidArgument, "{} takes a number, not {}", option, options.Value(option)));
    }
    if (option == "-t") how.threads = std::clamp<std::int32_t>(*count, 1, kMaxCopyThreads);
    if (option == "-q" && *count > 0) {
      how.max_queued = std::clamp<std::size_t>(*count, kMaxCopyThreads, kMaxQueuedCopies);
    }
  }
  if (options.Has("-ignoreCrc")) shell.IgnoreChecksums();
  return how;
}

/// Takes the last of several operands off. A lone source goes to `.`.
std::string TakeDestination(Arguments& operands) {
  if (operands.size() == 1) return ".";
  std::string last = operands.back();
  operands = operands.first(operands.size() - 1);
  return last;
}

Result<void> CheckAndCopy(Shell& shell, const std::vector<Item>& sources, const Item& destination,
                          const CopyOptions& how) {
  RETURN_IF_ERROR(
      CheckDestination(*destination.store, destination.entry, sources.size(), how.sink.overwrite));
  CopyAll(shell, sources, destination, how);
  return {};
}

// As in Hadoop, this alone creates missing parents.
Result<void> PutStandardInput(const Item& destination, const CopyOptions& how) {
  if (!destination.entry.exists && MeansDirectory(destination.entry)) {
    return PathError(Code::kNotFound, destination.entry);
  }
  ASSIGN_OR_RETURN(const Entry target,
                   TargetOf(*destination.store, {.path = "-"}, destination.entry));
  return CopyStream(*StandardInput(), {.store = destination.store, .entry = target}, how);
}

Result<void> PutOrMove(Shell& shell, const Options& options, bool move) {
  ASSIGN_OR_RETURN(CopyOptions how, ReadCopyOptions(shell, options));
  how.move = move;
  Arguments operands = options.operands();
  const std::string last = TakeDestination(operands);
  if (how.sink.overwrite) RETURN_IF_ERROR(RequireNamedCluster(shell.config(), last));
  ASSIGN_OR_RETURN(const Item destination, ExpandDestination(shell, last));
  if (operands.size() == 1 && operands.front() == "-") return PutStandardInput(destination, how);

  // By the count of operands, so that one that fails cannot change what the destination means.
  RETURN_IF_ERROR(
      CheckDestination(*destination.store, destination.entry, operands.size(), how.sink.overwrite));
  std::vector<Item> sources;
  for (const std::string& operand : operands) {
    if (Result<Item> source = LookupLocalOperand(operand, how.preserve.owner)) {
      sources.push_back(*std::move(source));
    } else {
      shell.Report(source.error());
    }
  }
  CopyAll(shell, sources, destination, how);
  return {};
}

Result<void> RunGet(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const CopyOptions how, ReadCopyOptions(shell, options));
  Arguments operands = options.operands();
  ASSIGN_OR_RETURN(const Item destination, LookupLocalOperand(TakeDestination(operands)));
  return CheckAndCopy(shell, ExpandOperands(shell, operands, Reach::kAlsoLocal), destination, how);
}

Result<void> RunCp(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const CopyOptions how, ReadCopyOptions(shell, options));
  Arguments operands = options.operands();
  const std::string last = TakeDestination(operands);
  if (how.sink.overwrite) RETURN_IF_ERROR(RequireNamedCluster(shell.config(), last));
  ASSIGN_OR_RETURN(const Item destination, ExpandDestination(shell, last, Reach::kAlsoLocal));
  return CheckAndCopy(shell, ExpandOperands(shell, operands, Reach::kAlsoLocal), destination, how);
}

}  // namespace

const Subcommand kPut = {
    .name = "-put",
    .alias = "-copyFromLocal",
    .synopsis = "[-f] [-p] [-l] [-d] [-t <threads>] [-q <queue size>] <localsrc> ... <dst>",
    .help =
        "Copies files and directories from this host, by default into your home directory.\n"
        "The source - is standard input. A file appears under its name only when it is whole.\n"
        "-f  Replace a file that exists.\n"
        "-p  Keep the times, mode, owner and group.\n"
        "-l  Store a single replica.\n"
        "-d  Write under the final name from the start; a failure leaves a partial file.\n"
        "-t  Copy this many files at once; by default 32 small and 4 large ones.\n"
        "-q  Look this many files ahead; by default 1024.",
    .examples = "hdfs dfs -put photos /archive\nhdfs dfs -put -f report.csv /data/latest.csv",
    .syntax = {.flags = "-f -p -l -d", .valued = "-t -q", .min_operands = 1},
    .run = [](Shell& shell, const Options& options) { return PutOrMove(shell, options, false); },
};

const Subcommand kMoveFromLocal = {
    .name = "-moveFromLocal",
    .synopsis = "[-f] [-p] [-l] [-d] <localsrc> ... <dst>",
    .help =
        "Copies as -put does, with its options, and removes each source once its copy is whole.\n"
        "A file that changed meanwhile stays. Of a symbolic link, only the link is removed.",
    .examples = "hdfs dfs -moveFromLocal spool/batch-17 /incoming",
    .syntax = {.flags = "-f -p -l -d", .valued = "-t -q", .min_operands = 1},
    .run = [](Shell& shell, const Options& options) { return PutOrMove(shell, options, true); },
};

const Subcommand kMoveToLocal = {
    .name = "-moveToLocal",
    .synopsis = "<src> <localdst>",
    .help = "Fails, as it does in Hadoop. Use -get and then -rm.",
    .examples = "hdfs dfs -moveToLocal /data/report.csv .",
    .run = [](Shell&, const Options&) -> Result<void> {
      return Error(Code::kUnsupported, "Option '-moveToLocal' is not implemented yet.");
    },
};

const Subcommand kGet = {
    .name = "-get",
    .alias = "-copyToLocal",
    .synopsis =
        "[-f] [-p] [-crc] [-ignoreCrc] [-t <threads>] [-q <queue size>] <src> ... <localdst>",
    .help =
        "Copies files and directories to this host, by default into the current directory.\n"
        "A file appears under its name only when it is whole.\n"
        "-f          Replace a file that exists.\n"
        "-p          Keep the times, mode, owner and group.\n"
        "-crc        Also write each file's checksums to .NAME.crc, for Hadoop to check.\n"
        "-ignoreCrc  Take damaged bytes as they are.\n"
        "-t          Copy this many files at once; by default 32 small and 4 large ones.\n"
        "-q          Look this many files ahead; by default 1024.",
    .examples = "hdfs dfs -get /archive/photos\nhdfs dfs -get '/logs/2026-{11,12}-*' logs",
    .syntax = {.flags = "-f -p -crc -ignoreCrc", .valued = "-t -q", .min_operands = 1},
    .run = RunGet,
};

const Subcommand kCp = {
    .name = "-cp",
    .synopsis = "[-f] [-p | -p[topax]] [-d] [-t <threads>] [-q <queue size>] <src> ... <dst>",
    .help =
        "Copies files and directories within a cluster or between two. A copy takes the policy of\n"
        "its new directory, and appears under its name only when it is whole. Between two paths\n"
        "below /.reserved/raw it keeps the raw. attributes.\n"
        "-f  Replace a file that exists.\n"
        "-p  Keep the times, owner and mode, or what the letters name: times, owner,\n"
        "    permissions, ACL, extended attributes.\n"
        "-d  Write under the final name from the start; a failure leaves a partial file.\n"
        "-t  Copy this many files at once; by default 32 small and 4 large ones.\n"
        "-q  Look this many files ahead; by default 1024.",
    .examples = "hdfs dfs -cp -p /data/2025 /archive\nhdfs dfs -cp hdfs://old:8020/data /",
    .syntax = {.flags = "-f -d", .valued = "-t -q", .joined = "-p", .min_operands = 2},
    .run = RunCp,
};

}  // namespace weft::cli
