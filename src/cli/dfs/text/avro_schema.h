#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"

namespace weft::cli {

/// How deep the JSON of a schema, or a value, may be nested.
inline constexpr std::size_t kMaxAvroDepth = 1000;

struct AvroType {
  enum class Kind : std::uint8_t {
    kNull,
    kBoolean,
    kInteger,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kFixed,
    kEnum,
    kArray,
    kMap,
    kRecord,
    kUnion,
  };

  Kind kind = Kind::kNull;
  std::string name;                      ///< With its namespace, as a union shows it.
  std::vector<const AvroType*> parts{};  ///< Of the fields, the branches or the elements.
  std::vector<std::string> labels{};     ///< The fields' names, or the symbols.
  std::int64_t fixed_bytes = 0;
};

/// Types that point at one another. The first is that of the whole.
using AvroSchema = std::deque<AvroType>;

Result<AvroSchema> ParseAvroSchema(std::string_view json);

}  // namespace weft::cli
