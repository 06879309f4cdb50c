#pragma once

#include <cstdint>

#include "common/bytes.h"
#include "common/host.h"

namespace weft::journal {

/// From the kernel's generator.
inline std::uint64_t RandomNumber() {
  return LoadBigEndian<std::uint64_t>(AsBytes(RandomBytes(sizeof(std::uint64_t))).data());
}

}  // namespace weft::journal
