#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "common/bytes.h"
#include "common/fd.h"
#include "ec/checksum.h"
#include "weft/streams.h"

namespace weft::client {

class HeldSlot;

/// The files of a replica, as a DataNode on this host has lent them. Thread-safe.
class LocalReplica {
 public:
  /// `slot` may be null.
  LocalReplica(Fd data, Fd meta, ec::ChecksumSpec checksum, std::unique_ptr<HeldSlot> slot);
  ~LocalReplica();

  static Result<ec::ChecksumSpec> ChecksumIn(const Fd& meta);

  /// From the start of a chunk, as many whole chunks as `into` holds or the file has.
  Result<std::size_t> ReadChunks(std::uint64_t offset, MutableBytes into, bool verify) const;
  /// The range, verified.
  Result<MappedBytes> Map(std::uint64_t offset, std::size_t length);

  /// Whether the files are still the replica. If so, they were during every earlier read.
  bool current() const;
  /// After a failed read: keeps the files from being used again.
  void Spoil() { spoiled_ = true; }

  ec::ChecksumSpec checksum() const { return checksum_; }

 private:
  Result<void> Verify(std::uint64_t offset, ByteView chunks) const;

  const Fd data_;
  const Fd meta_;
  const ec::ChecksumSpec checksum_;
  const std::unique_ptr<HeldSlot> slot_;
  std::atomic<bool> spoiled_ = false;
  std::mutex mutex_;  // Guards the next two.
  std::shared_ptr<std::uint8_t> mapping_;
  std::uint64_t mapped_bytes_ = 0;
};

/// Reads any range of such a replica. One thread at a time.
class LocalReader {
 public:
  LocalReader(std::shared_ptr<LocalReplica> replica, bool verify)
      : replica_(std::move(replica)), verify_(verify) {}

  /// More reads are expected up to `horizon`. A failure may be a change of the replica as well as
  /// damage; only the DataNode can tell.
  Result<void> Read(std::uint64_t offset, MutableBytes into, std::uint64_t horizon);

  LocalReplica& replica() const { return *replica_; }

 private:
  Result<std::size_t> ReadSome(std::uint64_t offset, MutableBytes into, std::uint64_t horizon);
  Result<std::size_t> ReadCurrent(std::uint64_t offset, MutableBytes into) const;

  std::shared_ptr<LocalReplica> replica_;
  bool verify_;
  // Verified bytes, for reads that are small or split a chunk.
  AlignedBuffer staging_;
  ByteView staged_;
  std::uint64_t staged_offset_ = 0;
};

}  // namespace weft::client
