#include <algorithm>
#include <thread>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/local_streams.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr std::uint64_t kTailBytes = kKiB;
constexpr std::chrono::milliseconds kDefaultFollowPause{5000};

/// Returns where the file ended. It is opened anew, so that one that was replaced or truncated is
/// followed too, as in Hadoop.
Result<std::uint64_t> PrintRest(const FileSystem& fs, const std::string& path,
                                std::optional<std::uint64_t> from) {
  ASSIGN_OR_RETURN(const auto stream, fs.Open(path));
  const std::uint64_t length = stream->length();
  const std::uint64_t start = from.value_or(length - std::min(length, kTailBytes));
  RETURN_IF_ERROR(stream->Seek(std::min(start, length)));
  const std::unique_ptr<Sink> output = StandardOutput();
  AlignedBuffer buffer;
  while (stream->Tell() < length) {
    const MutableBytes bytes = buffer.Fit(
        std::min<std::uint64_t>(length - stream->Tell(), stream->preferred_read_bytes()));
    ASSIGN_OR_RETURN(const std::size_t count, stream->Read(bytes));
    RETURN_IF_ERROR(output->Write(bytes.first(count)));
  }
  return length;
}

Result<void> RunTail(Shell& shell, const Options& options) {
  const auto millis = ParseInteger<std::int32_t>(options.Has("-s") ? options.Value("-s") : "0");
  if (!millis) {
    return shell.Misuse(Error(Code::kInvalidArgument, "-s takes a number of milliseconds"));
  }
  const auto pause = *millis > 0 ? std::chrono::milliseconds(*millis) : kDefaultFollowPause;

  // Hadoop's takes no wildcards either.
  ASSIGN_OR_RETURN(const Item file, LookupFile(shell, options.operands().front()));

  for (std::optional<std::uint64_t> end;; std::this_thread::sleep_for(pause)) {
    ASSIGN_OR_RETURN(end, PrintRest(file.fs(), file.entry.path, end));
    if (!options.Has("-f")) return {};
  }
}

}  // namespace

const Subcommand kTail = {
    .name = "-tail",
    .synopsis = "[-f] [-s <sleep interval>] <file>",
    .help =
        "Writes the last 1,024 bytes of a file to standard output.\n"
        "-f  Go on with what is flushed or appended.\n"
        "-s  The milliseconds between looks, by default 5000.",
    .examples = "hdfs dfs -tail -f /logs/app.log",
    .syntax = {.flags = "-f", .valued = "-s", .min_operands = 1, .max_operands = 1},
    .run = RunTail,
};

}  // namespace weft::cli
