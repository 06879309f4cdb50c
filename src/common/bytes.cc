#include "common/bytes.h"

#include "common/result.h"

namespace weft {

AlignedBuffer::AlignedBuffer(std::size_t size) : size_(size) {
  constexpr std::size_t kPageBytes = 4096;
  if (size == 0) return;
  memory_.reset(
      static_cast<std::uint8_t*>(std::aligned_alloc(kPageBytes, RoundUp(size, kPageBytes))));
  INVARIANT(memory_ != nullptr, "no memory for a buffer of {} bytes", size);
}

MutableBytes AlignedBuffer::Fit(std::size_t size) {
  if (size > this->size()) *this = AlignedBuffer(size);
  return bytes().first(size);
}

}  // namespace weft
