// Avro's C library is not used, since it trusts the lengths and the depths that a file claims.

#include "cli/dfs/text/avro_file.h"

#include <bit>
#include <boost/json/serialize.hpp>
#include <cmath>

#include "cli/dfs/text/avro_schema.h"
#include "cli/dfs/text/codecs.h"
#include "cli/dfs/text/java_numbers.h"

namespace weft::cli {
namespace {

constexpr std::int64_t kAvroMagicBytes = 4;
constexpr std::int64_t kAvroSyncBytes = 16;
// A few bytes can stand for any number of nulls, so a longer record is emitted in pieces.
constexpr std::size_t kMaxHeldJsonBytes = kMiB;

Result<std::int64_t> TakeAvroLong(ByteReader& input) {
  std::uint64_t zigzag = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    ASSIGN_OR_RETURN(const std::int64_t byte, input.TakeInteger(1));
    zigzag |= (static_cast<std::uint64_t>(byte) & 0x7fU) << shift;
    if (byte >= 0) return static_cast<std::int64_t>((zigzag >> 1U) ^ -(zigzag & 1U));
  }
  return Error(Code::kInvalidArgument, "A number does not end");
}

Result<std::string> TakeAvroBytes(ByteReader& input) {
  ASSIGN_OR_RETURN(const std::int64_t count, TakeAvroLong(input));
  return input.Take(count);
}

/// Which of that many symbols or branches.
Result<std::size_t> TakeAvroChoice(ByteReader& input, std::size_t choices) {
  ASSIGN_OR_RETURN(const std::int64_t index, TakeAvroLong(input));
  if (index >= 0 && std::cmp_less(index, choices)) return static_cast<std::size_t>(index);
  return Fail(Code::kInvalidArgument, "A value claims to be number {} of {}", index, choices);
}

/// Calls `take` for each element of an array or a map.
Result<void> TakeAvroElements(ByteReader& input, const std::function<Result<void>()>& take) {
  while (true) {
    ASSIGN_OR_RETURN(std::int64_t count, TakeAvroLong(input));
    if (count == 0) return {};
    // A negative count is followed by the elements' size.
    if (count < 0) RETURN_IF_ERROR(TakeAvroLong(input));
    for (; count != 0; count += count < 0 ? 1 : -1) RETURN_IF_ERROR(take());
  }
}

/// Turns a block's records into JSON, with the spacing, numbers and names of Java's encoder.
class AvroRecords {
 public:
  AvroRecords(std::string block, const Emit& emit) : input_(std::move(block)), emit_(emit) {}

  Result<void> Show(const AvroType& type, std::int64_t count) {
    for (; count > 0; --count) {
      RETURN_IF_ERROR(AddValue(type, 0));
      json_ += '\n';
      RETURN_IF_ERROR(EmitHeld());
    }
    ASSIGN_OR_RETURN(const bool at_end, input_.AtEnd());
    if (at_end) return {};
    return Error(Code::kInvalidArgument, "A block holds more than its records");
  }

 private:
  using Kind = AvroType::Kind;

  Result<void> EmitHeld() {
    Result<void> emitted = emit_(json_);
    json_.clear();
    return emitted;
  }

  Result<void> AddValue(const AvroType& type, std::size_t depth) {
    if (depth > kMaxAvroDepth) {
      return Fail(Code::kInvalidArgument, "A value is nested over {} deep", kMaxAvroDepth);
    }
    if (json_.size() > kMaxHeldJsonBytes) RETURN_IF_ERROR(EmitHeld());
    if (type.kind == Kind::kRecord) return AddRecord(type, depth + 1);
    if (type.kind == Kind::kUnion) return AddUnion(type, depth + 1);
    if (type.kind == Kind::kArray || type.kind == Kind::kMap) return AddElements(type, depth + 1);
    ASSIGN_OR_RETURN(const std::string scalar, TakeScalar(type));
    json_ += scalar;
    return {};
  }

  Result<void> AddRecord(const AvroType& type, std::size_t depth) {
    json_ += '{';
    for (std::size_t i = 0; i < type.parts.size(); ++i) {
      if (i > 0) json_ += ',';
      RETURN_IF_ERROR(AddMember(type.labels[i], *type.parts[i], depth));
    }
    json_ += '}';
    return {};
  }

  Result<void> AddUnion(const AvroType& type, std::size_t depth) {
    ASSIGN_OR_RETURN(const std::size_t index, TakeAvroChoice(input_, type.parts.size()));
    const AvroType& branch = *type.parts[index];
    if (branch.kind == Kind::kNull) return AddValue(branch, depth);
    json_ += '{';
    RETURN_IF_ERROR(AddMember(branch.name, branch, depth));
    json_ += '}';
    return {};
  }

  Result<void> AddElements(const AvroType& type, std::size_t depth) {
    const bool is_map = type.kind == Kind::kMap;
    json_ += is_map ? '{' : '[';
    bool first = true;
    RETURN_IF_ERROR(TakeAvroElements(input_, [&]() -> Result<void> {
      if (!std::exchange(first, false)) json_ += ',';
      if (!is_map) return AddValue(*type.parts.front(), depth);
      ASSIGN_OR_RETURN(const std::string key, TakeAvroBytes(input_));
      return AddMember(key, *type.parts.front(), depth);
    }));
    json_ += is_map ? '}' : ']';
    return {};
  }

  Result<void> AddMember(std::string_view name, const AvroType& type, std::size_t depth) {
    json_ += Quoted(name) + ':';
    return AddValue(type, depth);
  }

  Result<std::string> TakeScalar(const AvroType& type) {
    switch (type.kind) {
      case Kind::kBoolean: {
        ASSIGN_OR_RETURN(const std::int64_t byte, input_.TakeInteger(1));
        return fmt::to_string(byte == 1);
      }
      case Kind::kInteger: {
        ASSIGN_OR_RETURN(const std::int64_t number, TakeAvroLong(input_));
        return fmt::to_string(number);
      }
      case Kind::kFloat:
        return TakeReal<float, std::uint32_t>();
      case Kind::kDouble:
        return TakeReal<double, std::uint64_t>();
      case Kind::kString: {
        ASSIGN_OR_RETURN(const std::string text, TakeAvroBytes(input_));
        return Quoted(text);
      }
      case Kind::kBytes:
        return QuotedBytes(TakeAvroBytes(input_));
      case Kind::kFixed:
        return QuotedBytes(input_.Take(type.fixed_bytes));
      case Kind::kEnum: {
        ASSIGN_OR_RETURN(const std::size_t index, TakeAvroChoice(input_, type.labels.size()));
        return Quoted(type.labels[index]);
      }
      default:
        return "null";
    }
  }

  template <typename Real, typename Bits>
  Result<std::string> TakeReal() {
    ASSIGN_OR_RETURN(const std::string bytes, input_.Take(sizeof(Bits)));
    Bits bits = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) bits |= Bits{AsBytes(bytes)[i]} << (8 * i);
    const auto number = std::bit_cast<Real>(bits);
    return std::isfinite(number) ? FormatAsJava(number) : Quoted(FormatAsJava(number));
  }

  static std::string Quoted(std::string_view text) {
    return boost::json::serialize(boost::json::string_view(text.data(), text.size()));
  }

  /// Avro writes each byte as the character of that number.
  static Result<std::string> QuotedBytes(const Result<std::string>& bytes) {
    RETURN_IF_ERROR(bytes);
    std::string text;
    for (const unsigned byte : AsBytes(*bytes)) {
      if (byte >= 0x80) text += static_cast<char>(0xc0U | (byte >> 6U));
      text += static_cast<char>(byte >= 0x80 ? byte & 0xbfU : byte);
    }
    return Quoted(text);
  }

  ByteReader input_;
  const Emit& emit_;
  std::string json_;
};

struct AvroHeader {
  std::string schema;
  std::string codec = "null";
  std::string sync_mark;
};

Result<AvroHeader> TakeAvroHeader(ByteReader& input) {
  RETURN_IF_ERROR(input.Take(kAvroMagicBytes));
  AvroHeader header;
  RETURN_IF_ERROR(TakeAvroElements(input, [&]() -> Result<void> {
    ASSIGN_OR_RETURN(const std::string key, TakeAvroBytes(input));
    ASSIGN_OR_RETURN(std::string value, TakeAvroBytes(input));
    if (key == "avro.schema") {
      header.schema = std::move(value);
    } else if (key == "avro.codec") {
      header.codec = std::move(value);
    }
    return {};
  }));
  ASSIGN_OR_RETURN(header.sync_mark, input.Take(kAvroSyncBytes));
  return header;
}

Result<void> ShowAvroBlocks(ByteReader& input, const Emit& emit) {
  ASSIGN_OR_RETURN(const AvroHeader header, TakeAvroHeader(input));
  const Result<AvroSchema> schema = ParseAvroSchema(header.schema);
  if (!schema) return schema.error().While("Its schema");
  const Decompress codec = CodecOfAvro(header.codec);
  if (codec == nullptr && header.codec != "null") {
    return Fail(Code::kUnsupported, "Weft lacks the codec {}", header.codec);
  }
  while (true) {
    ASSIGN_OR_RETURN(const bool at_end, input.AtEnd());
    if (at_end) return {};
    ASSIGN_OR_RETURN(const std::int64_t count, TakeAvroLong(input));
    ASSIGN_OR_RETURN(std::string block, DecompressWhole(codec, TakeAvroBytes(input)));
    ASSIGN_OR_RETURN(const std::string mark, input.Take(kAvroSyncBytes));
    if (mark != header.sync_mark) return Error(Code::kInvalidArgument, "A sync mark is damaged");
    RETURN_IF_ERROR(AvroRecords(std::move(block), emit).Show(schema->front(), count));
  }
}

}  // namespace

Result<void> DecodeAvroFile(ByteReader& input, const Emit& emit) {
  const Result<void> shown = ShowAvroBlocks(input, emit);
  return shown ? shown : shown.error().While("Cannot be read as Avro");
}

}  // namespace weft::cli
