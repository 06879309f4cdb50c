#pragma once

#include <cstdint>
#include <functional>

#include "common/bytes.h"
#include "common/result.h"

namespace weft::client {

/// Serves a long run of small reads, such as pyarrow's of 64 KiB, from large ones. The copy costs
/// less than the system calls that it saves, and lets other cores fetch a stripe's cells. One
/// thread at a time.
class SmallReads {
 public:
  /// Fills its bytes from an offset in the file. The count is short only at the end.
  using Fetcher = std::function<Result<std::size_t>(std::uint64_t, MutableBytes)>;

  /// As `fetch`, for a range within the file. Large reads end on multiples of `window`; with 0,
  /// none is made.
  Result<std::size_t> Read(std::uint64_t offset, MutableBytes into, std::size_t window,
                           const Fetcher& fetch);

 private:
  std::size_t CopyKept(std::uint64_t offset, MutableBytes into) const;

  std::uint64_t run_begin_ = 0;
  std::uint64_t run_end_ = 0;
  AlignedBuffer memory_;
  ByteView kept_;
  std::uint64_t kept_offset_ = 0;
};

}  // namespace weft::client
