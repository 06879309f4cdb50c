#pragma once

#include <cstdint>

#include "weft/api.h"
#include "weft/file_system.h"

namespace weft {

/// What has come of `dfs.client.hedged.read.threadpool.size`, for a FileSystem and its copies.
struct HedgedReads {
  /// Requests to a further replica, because the earlier ones were slow.
  std::uint64_t hedges = 0;
  /// Those of them that answered first.
  std::uint64_t wins = 0;
  /// Requests that ran on their caller's thread, since no other was free.
  std::uint64_t on_caller = 0;
};

WEFT_API HedgedReads HedgedReadsOf(const FileSystem& fs);

}  // namespace weft
