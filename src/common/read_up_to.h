#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "common/bytes.h"
#include "common/fd.h"
#include "common/result.h"

namespace weft {

/// 0 if it cannot be told.
inline std::uint64_t SizeOfFile(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? status.st_size : 0;
}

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
