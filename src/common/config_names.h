#pragma once

#include <string_view>

namespace weft {

/// Today's name for a key that Hadoop has renamed and Weft reads; otherwise `key` itself.
std::string_view CurrentKeyName(std::string_view key);

}  // namespace weft
