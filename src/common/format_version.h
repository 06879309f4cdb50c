#pragma once

#include <cstdint>
#include <string_view>

#include "common/result.h"

namespace weft {

/// Refuses a format of a newer Weft, with kUnsupported. Ask as soon as the
/// version is read, and its own checksum if it has one: what is newer must never pass for damage.
inline Result<void> CheckVersion(std::string_view what, std::uint64_t found, std::uint64_t known) {
  if (found <= known) return {};
  return Fail(Code::kUnsupported, "{} has format version {}, and this Weft reads only up to {}",
              what, found, known);
}

}  // namespace weft
