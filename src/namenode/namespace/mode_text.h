#pragma once

#include <cstdint>
#include <string>

#include "namenode/namespace/inode.h"

namespace weft::namenode {

/// Such as `rwxr-xr-t`.
inline std::string ModeText(std::uint32_t mode) {
  std::string bits = "rwxrwxrwx";
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if ((mode & (0400U >> i)) == 0) bits[i] = '-';
  }
  if ((mode & kStickyBit) != 0) bits.back() = bits.back() == 'x' ? 't' : 'T';
  return bits;
}

}  // namespace weft::namenode
