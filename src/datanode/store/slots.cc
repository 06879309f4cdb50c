#include "datanode/store/slots.h"

#include <algorithm>
#include <array>

#include "common/log.h"
#include "common/text.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kMaxSlots = 256;
constexpr std::uint64_t kSlotDataOffset = 4 * kKiB;

/// The slot's label, if the bytes that it describes are all there.
Result<ReplicaLabel> ReadIntactLabel(const Slot& slot) {
  const File& file = *slot.regions.data.file;
  ASSIGN_OR_RETURN(const std::uint64_t size, file.Size());
  std::string bytes(std::min(size, kMaxLabelBytes), '\0');
  RETURN_IF_ERROR(file.ReadAt(0, AsMutableBytes(bytes)));
  ASSIGN_OR_RETURN(ReplicaLabel label, DecodeLabel(bytes));

  // After a power cut, any of the pages may be those of an earlier replica.
  const Content& content = label.content;
  std::vector<std::uint8_t> data(content.length);
  std::vector<std::uint8_t> sums(content.next_sum_offset());
  RETURN_IF_ERROR(slot.regions.data.Read(0, data));
  RETURN_IF_ERROR(slot.regions.sums.Read(0, sums));
  if (ec::Crc32c(data) != content.crc32c) return Fail(Code::kChecksum, "the slot is torn");
  data.resize(content.length - content.tail_bytes());
  RETURN_IF_ERROR(ec::VerifyChecksums(content.checksum, data, sums));
  return label;
}

}  // namespace

bool Slot::Fits(ec::ChecksumSpec checksum, std::uint64_t length) {
  return length < kSmallReplicaBytes &&
         kMaxLabelBytes + checksum.SumsBytes(length) <= kSlotDataOffset;
}

Result<void> Slot::WriteLabel(const ReplicaLabel& label) { return WriteLabel(label, 0, {}); }

Result<void> Slot::WriteLabel(const ReplicaLabel& label, std::uint64_t offset, ByteView sums) {
  head.resize(kMaxLabelBytes + offset);
  head += AsText(sums);
  std::ranges::copy(EncodeLabel(label), head.begin());
  return regions.data.file->WriteAt(0, AsBytes(head));
}

Slots::Slots(Disk& disk, std::string directory) : disk_(disk), directory_(std::move(directory)) {}

Result<Slot> Slots::OpenSlot(const std::string& path, OpenMode mode) {
  ASSIGN_OR_RETURN(const std::shared_ptr<File> file, disk_.Open(path, mode));
  return Slot{path, {.data = {file, kSlotDataOffset}, .sums = {file, kMaxLabelBytes}}};
}

Result<std::vector<Slots::Occupied>> Slots::Recover() {
  ASSIGN_OR_RETURN(const auto names, disk_.List(directory_));
  std::vector<Occupied> occupied;
  for (const std::string& name : names) {
    const auto number = ParseInteger<std::uint64_t>(name);
    if (!number) continue;
    next_number_ = std::max(next_number_, *number + 1);
    ASSIGN_OR_RETURN(Slot slot, OpenSlot(directory_ + "/" + name, OpenMode::kReadWrite));
    ++count_;
    if (auto label = ReadIntactLabel(slot)) {
      occupied.push_back({std::move(slot), *std::move(label)});
    } else {
      Discard(slot);
    }
  }
  return occupied;
}

Result<std::optional<Slot>> Slots::Take() {
  std::unique_lock lock(mutex_);
  if (!free_.empty()) {
    Slot slot = std::move(free_.back());
    free_.pop_back();
    idle_ = std::min(idle_, free_.size());
    return slot;
  }
  if (count_ >= kMaxSlots) return std::nullopt;
  ++count_;
  const std::string path = fmt::format("{}/{}", directory_, next_number_++);
  lock.unlock();
  Result<Slot> slot = OpenSlot(path, OpenMode::kCreateNew);
  if (slot) return *std::move(slot);
  lock.lock();
  --count_;
  return slot.error();
}

void Slots::Recycle(Slot slot) {
  constexpr std::array<std::uint8_t, 4> kNoMagic{};
  if (!slot.regions.data.file->WriteAt(0, kNoMagic)) {
    Discard(slot);
    return;
  }
  const std::scoped_lock lock(mutex_);
  free_.push_back(std::move(slot));
}

void Slots::Discard(const Slot& slot) {
  if (const auto removed = disk_.Remove(slot.path); !removed) {
    LogWarning("{}", removed.error().message());
  }
  const std::scoped_lock lock(mutex_);
  --count_;
}

void Slots::RemoveIdle() {
  std::vector<Slot> unneeded;
  {
    const std::scoped_lock lock(mutex_);
    const auto end = free_.begin() + static_cast<std::ptrdiff_t>(idle_);
    unneeded.assign(free_.begin(), end);
    free_.erase(free_.begin(), end);
    idle_ = free_.size();
  }
  for (const Slot& slot : unneeded) Discard(slot);
}

}  // namespace weft::datanode
