#pragma once

#include <cstdint>

namespace weft {

/// The CRC that guards each chunk of a block. The values are those on the wire and on disk.
enum class ChecksumType : std::uint8_t { kNull = 0, kCrc32 = 1, kCrc32c = 2 };

}  // namespace weft
