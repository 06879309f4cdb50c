#pragma once

#include <cstring>

#include "common/bytes.h"
#include "common/result.h"

namespace weft {

/// To the front of `to`. In GCC 12, std::ranges::copy from const bytes moves one at a time.
inline void CopyTo(ByteView from, MutableBytes to) {
  INVARIANT(from.size() <= to.size(), "{} bytes into room for {}", from.size(), to.size());
  if (!from.empty()) std::memcpy(to.data(), from.data(), from.size());
}

}  // namespace weft
