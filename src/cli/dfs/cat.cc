// -cat, -text and -head.

#include <array>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/dfs/text/text.h"
#include "cli/files/copy.h"
#include "cli/files/local_streams.h"

namespace weft::cli {
namespace {

constexpr std::size_t kTextWriteBytes = 64 * kKiB;

/// Standard output, which after a failure goes on failing in the same way.
class WatchedOutput final : public Sink {
 public:
  Result<void> Write(ByteView bytes) override {
    if (outcome_) outcome_ = output_->Write(bytes);
    return outcome_;
  }
  Result<void> Commit() override { return outcome_; }
  std::size_t preferred_bytes() const override { return output_->preferred_bytes(); }

  bool failed() const { return !outcome_; }

 private:
  std::unique_ptr<Sink> output_ = StandardOutput();
  Result<void> outcome_;
};

Result<void> ShowEachFile(Shell& shell, const Options& options,
                          Result<void> (*show)(Source&, const Entry&, Sink&)) {
  if (options.Has("-ignoreCrc")) shell.IgnoreChecksums();
  WatchedOutput output;
  ForEachExisting(shell, ExpandOperands(shell, options.operands(), Reach::kAlsoLocal),
                  [&](const Item& item) -> Result<void> {
                    if (output.failed()) return {};
                    RETURN_IF_ERROR(RequireFile(item.entry));
                    ASSIGN_OR_RETURN(const auto source, item.store->Open(item.entry));
                    return show(*source, item.entry, output);
                  });
  return {};
}

Result<void> RunCat(Shell& shell, const Options& options) {
  return ShowEachFile(shell, options, [](Source& source, const Entry&, Sink& output) {
    return Pump(source, output);
  });
}

Result<void> ShowDecoded(Source& source, const Entry& file, Sink& output) {
  std::string unwritten;
  const auto write = [&] {
    Result<void> written = output.Write(AsBytes(unwritten));
    unwritten.clear();
    return written;
  };
  const Result<void> decoded = DecodeAsText(source, file.path, [&](std::string_view text) {
    unwritten += text;
    return unwritten.size() < kTextWriteBytes ? Result<void>() : write();
  });
  RETURN_IF_ERROR(write());
  return decoded ? decoded : decoded.error().While(fmt::format("`{}'", file.shown));
}

Result<void> RunText(Shell& shell, const Options& options) {
  return ShowEachFile(shell, options, ShowDecoded);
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
