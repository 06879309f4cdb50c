#pragma once

#include <string_view>

namespace weft {

/// A key that is this and a name holds a property of Java's. It is what `${NAME}` stands for, even
/// if there is a key of that name.
inline constexpr std::string_view kJavaPropertyMark = "-D";

/// Today's name for a key that Hadoop has renamed and Weft reads; otherwise `key` itself.
std::string_view CurrentKeyName(std::string_view key);

}  // namespace weft
