#pragma once

#include <cstddef>
#include <span>

#include "cli/files/store.h"
#include "cli/shell/progress.h"
#include "cli/shell/shell.h"

namespace weft::cli {

/// Moves all of `source` into `sink`, and does not commit it.
Result<void> Pump(Source& source, Sink& sink, Progress* progress = nullptr);

inline constexpr std::size_t kMaxCopyThreads = 64;
inline constexpr std::size_t kMaxQueuedCopies = 65'536;

struct CopyOptions {
  SinkOptions sink{};
  Attributes preserve{};
  bool crc_files = false;  ///< See WithCrcFile.
  /// Removes each source, which must be local, once its copy is whole.
  bool move = false;
  /// How many files at once. With 0, many small ones and a few large ones.
  std::size_t threads = 0;
  std::size_t max_queued = 1024;
};

/// Copies files and trees, many files at once, to a destination that CheckDestination has passed.
/// Failures are reported in the order of the sources, and the rest is still copied.
void CopyAll(Shell& shell, std::span<const Item> sources, const Item& destination,
             const CopyOptions& options);

/// Makes `target` of all that `source` gives.
Result<void> CopyStream(Source& source, const Item& target, const CopyOptions& options);

}  // namespace weft::cli
