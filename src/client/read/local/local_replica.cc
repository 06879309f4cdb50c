#include "client/read/local/local_replica.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>

#include "client/read/local/slots.h"
#include "common/copy.h"
#include "common/read_up_to.h"
#include "ec/meta_header.h"

namespace weft::client {
namespace {

/// Read at a time, so that it is still in the cache when it is verified.
constexpr std::size_t kLocalStepBytes = 256 * kKiB;
/// Below this, a copy is cheaper than the system calls.
constexpr std::size_t kLocalStagingBytes = 32 * kKiB;

Error ReplicaChanged() { return Fail(Code::kIo, "the local replica has changed"); }

}  // namespace

LocalReplica::LocalReplica(Fd data, Fd meta, ec::ChecksumSpec checksum,
                           std::unique_ptr<HeldSlot> slot)
    : data_(std::move(data)), meta_(std::move(meta)), checksum_(checksum), slot_(std::move(slot)) {}

LocalReplica::~LocalReplica() = default;

Result<ec::ChecksumSpec> LocalReplica::ChecksumIn(const Fd& meta) {
  std::array<std::uint8_t, ec::kMetaHeaderBytes> header{};
  ASSIGN_OR_RETURN(const std::size_t count, ReadUpTo(meta, 0, header));
  return ec::ParseMetaHeader(ByteView(header).first(count));
}

bool LocalReplica::current() const { return !spoiled_ && (!slot_ || slot_->valid()); }

Result<void> LocalReplica::Verify(std::uint64_t offset, ByteView chunks) const {
  absl::InlinedVector<std::uint8_t, 2 * kKiB> memory(checksum_.SumsBytes(chunks.size()));
  const MutableBytes sums(memory.data(), memory.size());
  ASSIGN_OR_RETURN(const std::size_t count,
                   ReadUpTo(meta_, ec::kMetaHeaderBytes + checksum_.SumsBytes(offset), sums));
  if (count < sums.size()) return ReplicaChanged();
  return ec::VerifyChecksums(checksum_, chunks, sums, offset);
}

Result<std::size_t> LocalReplica::ReadChunks(std::uint64_t offset, MutableBytes into,
                                             bool verify) const {
  ASSIGN_OR_RETURN(const std::size_t count, ReadUpTo(data_, offset, into));
  if (verify) RETURN_IF_ERROR(Verify(offset, into.first(count)));
  return count;
}

Result<MappedBytes> LocalReplica::Map(std::uint64_t offset, std::size_t length) {
  // Not the reader's length: the last checksum covers what has been appended since.
  const std::uint64_t size = SizeOfFile(data_.get());
  if (size < offset + length) return ReplicaChanged();
  std::unique_lock lock(mutex_);
  if (mapped_bytes_ < size) {
    ASSIGN_OR_RETURN(mapping_, wire::MapFile(data_.get(), size, /*writable=*/false));
    mapped_bytes_ = size;
  }
  const ByteView all(mapping_.get(), size);
  MappedBytes mapped{all.subspan(offset, length), mapping_};
  lock.unlock();
  if (!current()) return ReplicaChanged();
  const std::uint64_t begin = RoundDown(offset, checksum_.chunk_bytes);
  const std::uint64_t end = std::min(RoundUp(offset + length, checksum_.chunk_bytes), all.size());
  RETURN_IF_ERROR(Verify(begin, all.subspan(begin, end - begin)));
  return mapped;
}

Result<void> LocalReader::Read(std::uint64_t offset, MutableBytes into, std::uint64_t horizon) {
  horizon = std::max(horizon, offset + into.size());
  while (!into.empty()) {
    ASSIGN_OR_RETURN(const std::size_t count, ReadSome(offset, into, horizon));
    if (count == 0) return ReplicaChanged();
    offset += count;
    into = into.subspan(count);
  }
  return {};
}

Result<std::size_t> LocalReader::ReadSome(std::uint64_t offset, MutableBytes into,
                                          std::uint64_t horizon) {
  if (offset - staged_offset_ >= staged_.size()) {
    const std::uint32_t chunk = replica_->checksum().chunk_bytes;
    const std::size_t direct = RoundDown(std::min(into.size(), kLocalStepBytes), chunk);
    const bool is_large = into.size() >= kLocalStagingBytes;
    if (offset % chunk == 0 && direct > 0 && is_large)
      return ReadCurrent(offset, into.first(direct));
    staged_ = {};
    staged_offset_ = RoundDown(offset, chunk);
    const std::uint64_t end = std::min(horizon, offset + (is_large ? 1 : kLocalStagingBytes));
    const MutableBytes room = staging_.Fit(RoundUp(end - staged_offset_, chunk));
    ASSIGN_OR_RETURN(const std::size_t count, ReadCurrent(staged_offset_, room));
    staged_ = room.first(count);
  }
  const ByteView ready = staged_.subspan(std::min(offset - staged_offset_, staged_.size()));
  const std::size_t count = std::min(ready.size(), into.size());
  CopyTo(ready.first(count), into);
  return count;
}

Result<std::size_t> LocalReader::ReadCurrent(std::uint64_t offset, MutableBytes into) const {
  Result<std::size_t> count = replica_->ReadChunks(offset, into, verify_);
  if (count && !replica_->current()) return ReplicaChanged();
  return count;
}

}  // namespace weft::client
