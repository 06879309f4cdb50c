#include <algorithm>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/copy.h"
#include "cli/files/interruption.h"
#include "cli/files/local_store.h"
#include "cli/files/local_streams.h"

namespace weft::cli {
namespace {

/// Takes one source after another, and leaves closing to its owner.
class AppendingSink final : public Sink {
 public:
  explicit AppendingSink(OutputStream& stream) : stream_(stream) {}

  Result<void> Write(ByteView bytes) override { return stream_.Write(bytes); }
  Result<void> Commit() override { return {}; }
  std::size_t preferred_bytes() const override { return stream_.preferred_write_bytes(); }

 private:
  OutputStream& stream_;
};

/// None for standard input. An append cannot be taken back, so all are tried before it begins.
Result<std::vector<Entry>> FindAppendSources(Arguments operands) {
  std::vector<Entry> files;
  if (operands.size() == 1 && operands.front() == "-") return files;
  for (const std::string& operand : operands) {
    if (operand == "-") {
      return Fail(Code::kInvalidArgument, "stdin (-) must be the sole input argument when present");
    }
    ASSIGN_OR_RETURN(Entry file, LocalStore().LookupOperand(operand));
    if (!file.exists) return PathError(Code::kNotFound, file);
    RETURN_IF_ERROR(RequireFile(file));
    // Opening a pipe twice would end its writer.
    if (!file.is_special) RETURN_IF_ERROR(OpenLocalFile(file));
    files.push_back(std::move(file));
  }
  return files;
}

Result<void> AppendSources(const std::vector<Entry>& files, OutputStream& stream) {
  AppendingSink sink(stream);
  Progress progress;
  if (files.empty()) return Pump(*StandardInput(), sink, &progress);
  for (const Entry& file : files) {
    ASSIGN_OR_RETURN(const auto source, OpenLocalFile(file));
    RETURN_IF_ERROR(Pump(*source, sink, &progress));
    progress.AddFiles(1);
  }
  return {};
}

Result<void> RunAppendToFile(Shell& shell, const Options& options) {
  const Arguments operands = options.operands();
  if (operands.size() < 2) return Fail(Code::kInvalidArgument, "missing destination argument");
  ASSIGN_OR_RETURN(const auto files, FindAppendSources(operands.first(operands.size() - 1)));
  ASSIGN_OR_RETURN(const Item destination, ExpandDestination(shell, operands.back()));
  const Entry& target = destination.entry;
  RETURN_IF_ERROR(RequireFile(target));
  if (!target.exists && MeansDirectory(target)) return PathError(Code::kNotFound, target);

  const DeferredInterruption interruption;
  ASSIGN_OR_RETURN(const auto stream,
                   target.exists
                       ? destination.fs().Append(target.path, {.new_block = options.Has("-n")})
                       : destination.fs().Create(target.path));
  const Result<void> appended = AppendSources(files, *stream);
  // Also after a failure, or nobody could write the file until its lease ran out.
  const Result<void> closed = stream->Close();
  return appended ? closed : appended;
}

}  // namespace

const Subcommand kAppendToFile = {
    .name = "-appendToFile",
    .synopsis = "[-n] <localsrc> ... <dst>",
    .help =
        "Adds files of this host to the end of a file, which is created if it is missing.\n"
        "The source - is standard input. After a failure, what was added stays.\n"
        "-n  Start a new block.",
    .examples = "hdfs dfs -appendToFile today.log /logs/all.log",
    .syntax = {.flags = "-n"},
    .run = RunAppendToFile,
};

}  // namespace weft::cli
