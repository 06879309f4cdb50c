#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "common/disk.h"
#include "datanode/store/replica.h"
#include "ec/checksum.h"

namespace weft::datanode {

/// A replica's bytes up to some length, in summary.
struct Content {
  ec::ChecksumSpec checksum{};
  std::uint64_t length = 0;
  std::uint32_t crc32c = 0;
  /// The CRC of the last chunk if that is partial, else 0. The stored one is overwritten as the
  /// chunk fills, so only this one is sure to go with `length`.
  std::uint32_t tail_crc = 0;

  std::uint64_t tail_bytes() const { return length % checksum.chunk_bytes; }
  std::uint64_t sums_bytes() const { return checksum.SumsBytes(length); }
  /// Where the CRC of the chunk that takes the next byte lies among the checksums.
  std::uint64_t next_sum_offset() const { return checksum.SumsBytes(length - tail_bytes()); }
  std::uint64_t stored_bytes() const { return length + sums_bytes(); }
};

/// The bytes of a file from `start` on.
struct Region {
  std::shared_ptr<File> file;
  std::uint64_t start = 0;

  Result<void> Read(std::uint64_t offset, MutableBytes into) const {
    return file->ReadAt(start + offset, into);
  }
  Result<void> Write(std::uint64_t offset, ByteView bytes) const {
    return file->WriteAt(start + offset, bytes);
  }
};

/// Where a replica's data and checksums are, be it in its own files, a slot or a pack.
struct Regions {
  Region data;
  Region sums;
};

Result<void> CopyBytes(const Region& from, const Region& to, std::uint64_t count);
Result<void> CopyContent(const Regions& from, const Regions& to, const Content& content);

/// Stores `content.tail_crc` in its place among the checksums.
Result<void> WriteTailCrc(const Region& sums, const Content& content);

/// Extends `trusted` by as many of the next stored bytes, up to `limit`, as match their checksums.
Result<Content> LongestMatch(const Regions& regions, Content trusted, std::uint64_t limit);

std::unique_ptr<ReplicaReader> MakeReplicaReader(Regions regions, const Content& content,
                                                 const ReplicaInfo& info,
                                                 std::uint64_t visible_length);

/// Adds packets to one replica, with one write for the data and one for the checksums.
class PacketAppender {
 public:
  /// Returns `content` with the packet added; see ReplicaWriter::Append. A failure may leave bytes
  /// past the end, and another CRC in place of the tail's.
  Result<Content> Append(const Regions& regions, const Content& content, std::uint64_t offset,
                         ByteView data, ByteView sums);

 private:
  std::uint32_t AddWholeChunks(const Content& content, ByteView data, ByteView sums);

  std::optional<ec::CrcComposer> composer_;
};

/// kProtocol unless a packet of this shape can be added to `content`.
Result<void> CheckPacketShape(const Content& content, std::uint64_t offset, ByteView data,
                              ByteView sums);

}  // namespace weft::datanode
