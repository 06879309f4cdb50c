#pragma once

#include <string_view>

namespace weft {

/// Such as `1.2.0`.
std::string_view Version();

}  // namespace weft
