#pragma once

#include <algorithm>
#include <cerrno>

#include "common/bytes.h"
#include "common/fd.h"
#include "common/result.h"

namespace weft {

/// The count is short only at the end of the file.
inline Result<std::size_t> ReadUpTo(const Fd& file, std::uint64_t offset, MutableBytes into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count =
        pread(file.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return SystemError(errno, "reading");
    done += std::max<ssize_t>(count, 0);
  }
  return done;
}

}  // namespace weft
