#include "common/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace weft {

std::optional<std::uint64_t> ParseByteCount(std::string_view text) {
  constexpr std::string_view kSuffixes = "kmgtpe";
  if (text.empty()) return std::nullopt;
  std::size_t shift = 0;
  if (const auto rank = kSuffixes.find(absl::ascii_tolower(text.back()));
      rank != std::string_view::npos) {
    shift = 10 * (rank + 1);
    text.remove_suffix(1);
  }
  const auto count = ParseInteger<std::uint64_t>(text);
  if (!count || *count > (std::uint64_t{INT64_MAX} >> shift)) return std::nullopt;
  return *count << shift;
}

std::string Printable(std::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  for (const char letter : text) {
    if (absl::ascii_iscntrl(letter)) {
      printable += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    } else {
      printable += letter;
    }
  }
  return printable;
}

}  // namespace weft
