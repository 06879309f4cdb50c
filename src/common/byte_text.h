#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Numbers as Hadoop writes them.
namespace weft {

/// Rounds a half up, as Java does, where fmt rounds it to even.
std::string FormatDecimal(double value, int places);

/// `1.5 K` and then the unit; a whole number has no places.
std::string FormatWithPrefix(std::uint64_t count, std::string_view unit, int places);

/// `1.50 KB`.
inline std::string FormatBytes(std::uint64_t bytes) { return FormatWithPrefix(bytes, "B", 2); }

}  // namespace weft
