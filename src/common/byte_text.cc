#include "common/byte_text.h"

#include <fmt/format.h>

#include <cmath>

#include "common/bytes.h"

namespace weft {

std::string FormatDecimal(double value, int places) {
  const double scale = std::pow(10, places);
  return fmt::format("{:.{}f}", std::round(value * scale) / scale, places);
}

std::string FormatWithPrefix(std::uint64_t count, std::string_view unit, int places) {
  if (count < kKiB) return fmt::format("{}{}{}", count, unit.empty() ? "" : " ", unit);
  constexpr std::string_view kPrefixes = "KMGTPE";
  std::size_t index = 0;
  std::uint64_t step = kKiB;
  for (; count / step >= kKiB; step *= kKiB) ++index;

  std::string number =
      count % step == 0
          ? fmt::to_string(count / step)
          : FormatDecimal(static_cast<double>(count) / static_cast<double>(step), places);
  if (number.starts_with("1024")) {
    number = FormatDecimal(1, places);
    ++index;
  }
  return fmt::format("{} {}{}", number, kPrefixes[index], unit);
}

}  // namespace weft
