// -cat, -text and -head.

#include <array>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/dfs/text/text.h"
#include "cli/files/copy.h"
#include "cli/files/local_streams.h"

namespace weft::cli {
namespace {

Result<void> ShowEachFile(Shell& shell, const Options& options,
                          const std::function<Result<void>(Source&, const Entry&)>& show) {
  if (options.Has("-ignoreCrc")) shell.IgnoreChecksums();
  ForEachExisting(shell, ExpandOperands(shell, options.operands(), Reach::kAlsoLocal),
                  [&](const Item& item) -> Result<void> {
                    RETURN_IF_ERROR(RequireFile(item.entry));
                    ASSIGN_OR_RETURN(const auto source, item.store->Open(item.entry));
                    return show(*source, item.entry);
                  });
  return {};
}

Result<void> RunCat(Shell& shell, const Options& options) {
  return ShowEachFile(shell, options,
                      [](Source& source, const Entry&) { return Pump(source, *StandardOutput()); });
}

Result<void> RunText(Shell& shell, const Options& options) {
  return ShowEachFile(shell, options, [](Source& source, const Entry& file) -> Result<void> {
    const Result<void> decoded = DecodeAsText(source, file.path, [](std::string_view text) {
      Print(text);
      return Result<void>();
    });
    return decoded ? decoded : decoded.error().While(fmt::format("`{}'", file.shown));
  });
}

Result<void> RunHead(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Item file,
                   LookupFile(shell, options.operands().front(), Reach::kAlsoLocal));
  ASSIGN_OR_RETURN(const auto source, file.store->Open(file.entry));
  std::array<std::uint8_t, kKiB> head{};
  ASSIGN_OR_RETURN(const std::size_t count, source->Read(head));
  return StandardOutput()->Write(ByteView(head).first(count));
}

}  // namespace

const Subcommand kCat = {
    .name = "-cat",
    .synopsis = "[-ignoreCrc] <src> ...",
    .help =
        "Writes the files to standard output.\n"
        "-ignoreCrc  Take damaged bytes as they are.",
    .examples = "hdfs dfs -cat '/jobs/42/output/part-*'",
    .syntax = {.flags = "-ignoreCrc", .min_operands = 1},
    .run = RunCat,
};

const Subcommand kText = {
    .name = "-text",
    .synopsis = "[-ignoreCrc] <src> ...",
    .help =
        "Writes the files to standard output, decoded. A SequenceFile gives a key, a tab and a\n"
        "value on each line, and an Avro file gives JSON. Gzip, and files named .bz2, .deflate,\n"
        ".lz4, .snappy or .zst, are decompressed. Any other is written as it is.\n"
        "-ignoreCrc  Take damaged bytes as they are.",
    .examples = "hdfs dfs -text /logs/access.log.gz\nhdfs dfs -text '/events/*.avro'",
    .syntax = {.flags = "-ignoreCrc", .min_operands = 1},
    .run = RunText,
};

const Subcommand kHead = {
    .name = "-head",
    .synopsis = "<file>",
    .help = "Writes the first 1,024 bytes of a file to standard output.",
    .examples = "hdfs dfs -head /data/report.csv",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunHead,
};

}  // namespace weft::cli
