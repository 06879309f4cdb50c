#include "wire/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>

#include "common/read_up_to.h"

namespace weft::wire {
namespace {

// The bit below it would let a client skip checksums, and is never set.
constexpr std::uint64_t kSlotValid = std::uint64_t{1} << 63U;

}  // namespace

Result<Fd> MakeSealedFile(ByteView contents, bool writable) {
  Fd file(memfd_create("weft-short-circuit", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (writable ? 0 : F_SEAL_WRITE);
  if (!file.valid() ||
      pwrite(file.get(), contents.data(), contents.size(), 0) != std::ssize(contents) ||
      fcntl(file.get(), F_ADD_SEALS, seals) != 0) {
    return SystemError(errno, "making a file in memory");
  }
  return file;
}

Result<std::shared_ptr<std::uint8_t>> MapFile(int descriptor, std::size_t size, bool writable) {
  // Touching a page past the end would stop the process.
  if (SizeOfFile(descriptor) < size) {
    return Fail(Code::kIo, "the file to map has fewer than {} bytes", size);
  }
  void* const start =
      mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return SystemError(errno, "mapping a file");
  return std::shared_ptr<std::uint8_t>(static_cast<std::uint8_t*>(start),
                                       [size](std::uint8_t* memory) { munmap(memory, size); });
}

Result<SlotSegment> SlotSegment::Map(int descriptor) {
  ASSIGN_OR_RETURN(auto memory, MapFile(descriptor, kBytes, /*writable=*/true));
  return SlotSegment(std::move(memory));
}

std::uint64_t& SlotSegment::WordOf(int slot) const {
  INVARIANT(slot >= 0 && slot < kSlots, "slot {}", slot);
  return *reinterpret_cast<std::uint64_t*>(memory_.get() + (slot * kSlotBytes));
}

void SlotSegment::MakeValid(int slot) const { std::atomic_ref(WordOf(slot)) = kSlotValid; }

void SlotSegment::Invalidate(int slot) const { std::atomic_ref(WordOf(slot)) &= ~kSlotValid; }

bool SlotSegment::IsValid(int slot) const {
  return (std::atomic_ref(WordOf(slot)) & kSlotValid) != 0;
}

}  // namespace weft::wire
