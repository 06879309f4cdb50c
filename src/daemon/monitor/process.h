#pragma once

#include <cstdint>

#include "common/clock.h"

namespace weft::monitor {

/// What the kernel says of this process. What it will not say is zero.
struct ProcessUsage {
  static ProcessUsage Read();

  Duration cpu_time{};
  std::uint64_t resident_bytes = 0;
  std::uint64_t threads = 0;
  std::uint64_t open_files = 0;
  std::uint64_t max_open_files = 0;
};

}  // namespace weft::monitor
