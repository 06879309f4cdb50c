#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// The whole of `text` as an integer, or nothing.
template <typename Integer>
std::optional<Integer> ParseInteger(std::string_view text, int base = 10) {
  Integer value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.begin(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

/// A count of bytes with an optional binary suffix (`64k`, `2M`), or nothing.
std::optional<std::uint64_t> ParseByteCount(std::string_view text);

/// With control characters written as `\xNN`, so that the text stays on its line.
std::string Printable(std::string_view text);

}  // namespace weft
