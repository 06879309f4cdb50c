#include "cli/dfs/text/java_numbers.h"

#include <array>
#include <charconv>
#include <cmath>

namespace weft::cli {
namespace {

template <typename Real>
std::string FormatRealAsJava(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const bool plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
  std::array<char, 64> buffer{};
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string shortest(buffer.data(),
                             std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  const std::size_t exponent = shortest.find('e');
  std::string text = shortest.substr(0, exponent);
  if (text.find('.') == std::string::npos) text += ".0";
  return plain ? text : text + 'E' + std::to_string(std::stoi(shortest.substr(exponent + 1)));
}

}  // namespace

std::string FormatAsJava(double value) { return FormatRealAsJava(value); }
std::string FormatAsJava(float value) { return FormatRealAsJava(value); }

}  // namespace weft::cli
