#pragma once

#include <string>

namespace weft::cli {

/// As Java's toString writes them: `100.0`, `1.0E7`, `-Infinity`.
std::string FormatAsJava(double value);
std::string FormatAsJava(float value);

}  // namespace weft::cli
