#include "cli/dfs/text/sequence_file.h"

#include <array>
#include <bit>

#include "cli/dfs/text/codecs.h"
#include "cli/dfs/text/java_numbers.h"

namespace weft::cli {
namespace {

constexpr std::int64_t kSequenceFileVersion = 6;
constexpr std::int64_t kSyncMarkBytes = 16;
constexpr std::int64_t kSyncMarkFollows = -1;

/// Reads one value, and gives what its toString would.
using ShowWritable = Result<std::string> (*)(ByteReader&);

template <int kBytes>
Result<std::string> ShowInteger(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::int64_t value, input.TakeInteger(kBytes));
  return fmt::to_string(value);
}

Result<std::string> ShowVarint(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::int64_t value, input.TakeVarint());
  return fmt::to_string(value);
}

template <typename Real, typename Bits>
Result<std::string> ShowReal(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::int64_t bits, input.TakeInteger(sizeof(Bits)));
  return FormatAsJava(std::bit_cast<Real>(static_cast<Bits>(bits)));
}

Result<std::string> ShowBoolean(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::int64_t value, input.TakeInteger(1));
  return fmt::to_string(value != 0);
}

Result<std::string> ShowBytes(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::string bytes, input.TakeSized());
  return fmt::format("{:02x}", fmt::join(AsBytes(bytes), " "));
}

Result<std::string> ShowMd5(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::string bytes, input.Take(16));
  return fmt::format("{:02x}", fmt::join(AsBytes(bytes), ""));
}

constexpr auto kWritables = std::to_array<std::pair<std::string_view, ShowWritable>>({
    {"BooleanWritable", ShowBoolean},
    {"ByteWritable", ShowInteger<1>},
    {"BytesWritable", ShowBytes},
    {"DoubleWritable", ShowReal<double, std::int64_t>},
    {"FloatWritable", ShowReal<float, std::int32_t>},
    {"IntWritable", ShowInteger<4>},
    {"LongWritable", ShowInteger<8>},
    {"MD5Hash", ShowMd5},
    {"NullWritable", [](ByteReader&) -> Result<std::string> { return "(null)"; }},
    {"ShortWritable", ShowInteger<2>},
    {"Text", [](ByteReader& input) { return input.TakeVarintSized(); }},
    {"VIntWritable", ShowVarint},
    {"VLongWritable", ShowVarint},
});

Result<ShowWritable> TakeWritableClass(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::string java_class, input.TakeVarintSized());
  for (const auto& [name, show] : kWritables) {
    if (java_class == fmt::format("org.apache.hadoop.io.{}", name)) return show;
  }
  return Fail(Code::kUnsupported, "Only Java can show records of the class {}", java_class);
}

class SequenceFileDecoder {
 public:
  SequenceFileDecoder(ByteReader& input, const Emit& emit) : input_(input), emit_(emit) {}

  Result<void> Run() {
    RETURN_IF_ERROR(ReadHeader());
    while (true) {
      ASSIGN_OR_RETURN(const bool at_end, input_.AtEnd());
      if (at_end) return {};
      ASSIGN_OR_RETURN(const std::int64_t length, input_.TakeInteger(4));
      if (length != kSyncMarkFollows && !in_blocks_) {
        RETURN_IF_ERROR(ReadRecord(length));
        continue;
      }
      ASSIGN_OR_RETURN(const std::string mark, input_.Take(kSyncMarkBytes));
      if (mark != sync_mark_) return Fail(Code::kInvalidArgument, "A sync mark is damaged");
      if (in_blocks_) RETURN_IF_ERROR(ReadBlock());
    }
  }

 private:
  Result<void> ReadHeader() {
    RETURN_IF_ERROR(input_.Take(3));
    ASSIGN_OR_RETURN(const std::int64_t version, input_.TakeInteger(1));
    if (version != kSequenceFileVersion) {
      return Fail(Code::kUnsupported, "A SequenceFile of version {}, and only {} can be read",
                  version, kSequenceFileVersion);
    }
    ASSIGN_OR_RETURN(show_key_, TakeWritableClass(input_));
    ASSIGN_OR_RETURN(show_value_, TakeWritableClass(input_));
    ASSIGN_OR_RETURN(const std::int64_t compressed, input_.TakeInteger(1));
    ASSIGN_OR_RETURN(const std::int64_t in_blocks, input_.TakeInteger(1));
    if (compressed != 0) {
      ASSIGN_OR_RETURN(const std::string name, input_.TakeVarintSized());
      codec_ = CodecOfClass(name);
      if (codec_ == nullptr) return Fail(Code::kUnsupported, "Weft lacks the codec {}", name);
      in_blocks_ = in_blocks != 0;
    }
    ASSIGN_OR_RETURN(const std::int64_t metadata_pairs, input_.TakeInteger(4));
    for (std::int64_t i = 0; i < 2 * metadata_pairs; ++i) RETURN_IF_ERROR(input_.TakeVarintSized());
    ASSIGN_OR_RETURN(sync_mark_, input_.Take(kSyncMarkBytes));
    return {};
  }

  Result<void> ReadRecord(std::int64_t length) {
    ASSIGN_OR_RETURN(std::string key, input_.TakeSized());
    ASSIGN_OR_RETURN(std::string value,
                     DecompressWhole(codec_, input_.Take(length - std::ssize(key))));
    return Show(std::move(key), std::move(value));
  }

  Result<void> ReadBlock() {
    // A writer may end the file with a mark alone.
    ASSIGN_OR_RETURN(const bool at_end, input_.AtEnd());
    if (at_end) return {};
    ASSIGN_OR_RETURN(const std::int64_t records, input_.TakeVarint());
    // The keys' lengths, the keys, the values' lengths and the values.
    std::vector<ByteReader> parts;
    while (parts.size() < 4) {
      ASSIGN_OR_RETURN(std::string part, DecompressWhole(codec_, input_.TakeVarintSized()));
      parts.emplace_back(std::move(part));
    }
    for (std::int64_t i = 0; i < records; ++i) {
      ASSIGN_OR_RETURN(const std::int64_t key_bytes, parts[0].TakeVarint());
      ASSIGN_OR_RETURN(std::string key, parts[1].Take(key_bytes));
      ASSIGN_OR_RETURN(const std::int64_t value_bytes, parts[2].TakeVarint());
      ASSIGN_OR_RETURN(std::string value, parts[3].Take(value_bytes));
      RETURN_IF_ERROR(Show(std::move(key), std::move(value)));
    }
    return {};
  }

  Result<void> Show(std::string key_bytes, std::string value_bytes) const {
    ByteReader key_reader(std::move(key_bytes));
    ByteReader value_reader(std::move(value_bytes));
    ASSIGN_OR_RETURN(const std::string key, show_key_(key_reader));
    ASSIGN_OR_RETURN(const std::string value, show_value_(value_reader));
    return emit_(fmt::format("{}\t{}\n", key, value));
  }

  ByteReader& input_;
  const Emit& emit_;
  ShowWritable show_key_ = nullptr;
  ShowWritable show_value_ = nullptr;
  Decompress codec_ = nullptr;
  bool in_blocks_ = false;
  std::string sync_mark_;
};

}  // namespace

Result<void> DecodeSequenceFile(ByteReader& input, const Emit& emit) {
  return SequenceFileDecoder(input, emit).Run();
}

}  // namespace weft::cli
