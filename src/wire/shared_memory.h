#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "common/bytes.h"
#include "common/fd.h"
#include "common/result.h"

// Memory that a DataNode shares with its short-circuit readers.
namespace weft::wire {

/// The version of the files that are passed: raw data, and a `.meta` file.
inline constexpr std::uint32_t kShortCircuitVersion = 1;

/// A file in memory that holds `contents`. Nobody can change its size, nor its bytes unless it is
/// `writable`.
Result<Fd> MakeSealedFile(ByteView contents, bool writable);

/// Shows a file's first `size` bytes while the result lives.
Result<std::shared_ptr<std::uint8_t>> MapFile(int descriptor, std::size_t size, bool writable);

/// Slots, each of which says whether one replica that a client has open is still current. The
/// client takes one and makes it valid; the DataNode may invalidate it. Thread-safe.
class SlotSegment {
 public:
  static constexpr int kSlots = 128;
  static constexpr std::size_t kSlotBytes = 64;
  static constexpr std::size_t kBytes = kSlots * kSlotBytes;

  static Result<SlotSegment> Map(int descriptor);

  void MakeValid(int slot) const;
  void Invalidate(int slot) const;
  bool IsValid(int slot) const;

 private:
  explicit SlotSegment(std::shared_ptr<std::uint8_t> memory) : memory_(std::move(memory)) {}
  std::uint64_t& WordOf(int slot) const;

  std::shared_ptr<std::uint8_t> memory_;
};

}  // namespace weft::wire
