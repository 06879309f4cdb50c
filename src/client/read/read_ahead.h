#pragma once

#include <cstdint>
#include <utility>

#include "common/result.h"

namespace weft::client {

/// Decides how much of a block to ask for, from how it has been read so far.
class ReadAhead {
 public:
  struct Plan {
    /// The read follows the last one, so the next is expected to follow it.
    bool streaming = false;
    /// Where requests should end.
    std::uint64_t horizon = 0;
  };

  explicit ReadAhead(bool enabled) : enabled_(enabled) {}

  /// Refuses a range that is not within the block.
  Result<Plan> Next(std::uint64_t offset, std::uint64_t length, std::uint64_t block_bytes) {
    if (offset > block_bytes || length > block_bytes - offset) {
      return Fail(Code::kInvalidArgument, "{} bytes at {} are not within a block of {}", length,
                  offset, block_bytes);
    }
    const bool streaming = std::exchange(last_end_, offset + length) == offset && enabled_;
    return Plan{streaming, streaming ? block_bytes : offset + length};
  }

 private:
  bool enabled_;
  std::uint64_t last_end_ = 0;
};

}  // namespace weft::client
