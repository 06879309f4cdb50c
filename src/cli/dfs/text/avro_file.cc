#include "cli/dfs/text/avro_file.h"

#include <absl/cleanup/cleanup.h>
#include <avro.h>

#include <boost/json/serialize.hpp>
#include <cerrno>
#include <cmath>
#include <cstdio>

#include "cli/dfs/text/java_numbers.h"

namespace weft::cli {
namespace {

// The library's own JSON differs from Java's in spaces, numbers and the names of union branches.
void AppendAvroJson(const avro_value_t& value, std::string& json);

void AppendJsonString(std::string_view text, std::string& json) {
  json += boost::json::serialize(boost::json::string_view(text.data(), text.size()));
}

/// Avro writes each byte as the character of that number.
void AppendAvroBytes(const void* data, std::size_t size, std::string& json) {
  std::string text;
  for (const unsigned byte : ByteView(static_cast<const std::uint8_t*>(data), size)) {
    if (byte >= 0x80) text += static_cast<char>(0xc0U | (byte >> 6U));
    text += static_cast<char>(byte >= 0x80 ? byte & 0xbfU : byte);
  }
  AppendJsonString(text, json);
}

template <typename T>
T AvroScalar(const avro_value_t& value, int (*get)(const avro_value_iface_t*, const void*, T*)) {
  T scalar{};
  get(value.iface, value.self, &scalar);
  return scalar;
}

template <typename Real>
void AppendAvroReal(Real number, std::string& json) {
  json += std::isfinite(number) ? FormatAsJava(number) : '"' + FormatAsJava(number) + '"';
}

/// Those of an array, or with their names, of a map or a record.
void AppendAvroChildren(const avro_value_t& value, bool named, std::string& json) {
  json += named ? '{' : '[';
  const std::size_t count = AvroScalar(value, value.iface->get_size);
  for (std::size_t i = 0; i < count; ++i) {
    avro_value_t child{};
    const char* name = nullptr;
    avro_value_get_by_index(&value, i, &child, &name);
    if (i > 0) json += ',';
    if (named) {
      AppendJsonString(name, json);
      json += ':';
    }
    AppendAvroJson(child, json);
  }
  json += named ? '}' : ']';
}

void AppendAvroUnion(const avro_value_t& value, std::string& json) {
  const avro_value_t branch = AvroScalar(value, value.iface->get_current_branch);
  avro_schema_t schema = avro_value_get_schema(&branch);
  if (is_avro_null(schema)) return AppendAvroJson(branch, json);
  if (is_avro_link(schema)) schema = avro_schema_link_target(schema);
  const char* space = avro_schema_namespace(schema);
  const std::string name = avro_schema_type_name(schema);
  json += '{';
  AppendJsonString(space != nullptr && *space != 0 ? fmt::format("{}.{}", space, name) : name,
                   json);
  json += ':';
  AppendAvroJson(branch, json);
  json += '}';
}

void AppendAvroJson(const avro_value_t& value, std::string& json) {
  const avro_value_iface_t& methods = *value.iface;
  const void* bytes = nullptr;
  const char* text = nullptr;
  std::size_t size = 0;
  switch (avro_value_get_type(&value)) {
    case AVRO_BOOLEAN:
      json += fmt::to_string(AvroScalar(value, methods.get_boolean) != 0);
      return;
    case AVRO_INT32:
      json += fmt::to_string(AvroScalar(value, methods.get_int));
      return;
    case AVRO_INT64:
      json += fmt::to_string(AvroScalar(value, methods.get_long));
      return;
    case AVRO_FLOAT:
      return AppendAvroReal(AvroScalar(value, methods.get_float), json);
    case AVRO_DOUBLE:
      return AppendAvroReal(AvroScalar(value, methods.get_double), json);
    case AVRO_STRING:
      avro_value_get_string(&value, &text, &size);
      // The size counts a final NUL.
      return AppendJsonString({text, size > 0 ? size - 1 : 0}, json);
    case AVRO_BYTES:
      avro_value_get_bytes(&value, &bytes, &size);
      return AppendAvroBytes(bytes, size, json);
    case AVRO_FIXED:
      avro_value_get_fixed(&value, &bytes, &size);
      return AppendAvroBytes(bytes, size, json);
    case AVRO_ENUM: {
      avro_schema_t schema = avro_value_get_schema(&value);
      const int symbol = AvroScalar(value, methods.get_enum);
      if (symbol < 0 || symbol >= avro_schema_enum_number_of_symbols(schema)) {
        json += fmt::to_string(symbol);
        return;
      }
      return AppendJsonString(avro_schema_enum_get(schema, symbol), json);
    }
    case AVRO_ARRAY:
      return AppendAvroChildren(value, /*named=*/false, json);
    case AVRO_MAP:
    case AVRO_RECORD:
      return AppendAvroChildren(value, /*named=*/true, json);
    case AVRO_UNION:
      return AppendAvroUnion(value, json);
    default:
      json += "null";
  }
}

/// The input as the library wants it, behind a FILE.
struct AvroInput {
  ByteReader& reader;
  std::optional<Error> failure{};

  static ssize_t Read(void* cookie, char* into, std::size_t size) {
    auto& self = *static_cast<AvroInput*>(cookie);
    const Result<std::string_view> next = self.reader.Peek();
    if (!next) {
      self.failure = next.error();
      errno = EIO;
      return -1;
    }
    const std::size_t count = next->copy(into, size);
    self.reader.Skip(count);
    return static_cast<ssize_t>(count);
  }

  Error Failure() const {
    return failure.value_or(
        Fail(Code::kInvalidArgument, "Cannot be read as Avro: {}", avro_strerror()));
  }
};

}  // namespace

Result<void> DecodeAvroFile(ByteReader& input, const Emit& emit) {
  AvroInput bridge{.reader = input};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      ::fopencookie(&bridge, "r", {.read = AvroInput::Read}), std::fclose);
  if (!file) return SystemError(errno, "opening it");
  avro_file_reader_t reader = nullptr;
  if (avro_file_reader_fp(file.get(), "it", /*should_close=*/0, &reader) != 0) {
    return bridge.Failure();
  }
  const absl::Cleanup close = [&] { avro_file_reader_close(reader); };
  avro_schema_t schema = avro_file_reader_get_writer_schema(reader);
  avro_value_iface_t* type = avro_generic_class_from_schema(schema);
  avro_schema_decref(schema);
  if (type == nullptr) return bridge.Failure();
  const absl::Cleanup drop_type = [&] { avro_value_iface_decref(type); };
  avro_value_t record{};
  if (avro_generic_value_new(type, &record) != 0) return bridge.Failure();
  const absl::Cleanup drop_record = [&] { avro_value_decref(&record); };

  while (true) {
    const int status = avro_file_reader_read_value(reader, &record);
    if (status == EOF && !bridge.failure) return {};
    if (status != 0) return bridge.Failure();
    std::string json;
    AppendAvroJson(record, json);
    RETURN_IF_ERROR(emit(json + '\n'));
  }
}

}  // namespace weft::cli
