#pragma once

#include <array>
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

  bool operator==(const Content&) const = default;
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

/// Writes `bytes`, known to be right, after `content`, with the checksums of the chunks that they
/// fill. That of a partial last chunk is left alone, since it may cover bytes that follow.
Result<Content> Rewrite(const Regions& regions, const Content& content, ByteView bytes);

/// The reader keeps `token` alive.
std::unique_ptr<ReplicaReader> MakeReplicaReader(Regions regions, const Content& content,
                                                 const ReplicaInfo& info,
                                                 std::uint64_t visible_length,
                                                 std::shared_ptr<void> token);

/// Works out what packets add to one replica.
class PacketAppender {
 public:
  struct Growth {
    Content after;
    /// These belong at the old length and at the old next_sum_offset.
    ByteView data;
    ByteView sums;
  };

  /// See ReplicaWriter::Append. The result is valid until the next call.
  Result<Growth> Extend(const Content& content, std::uint64_t offset, ByteView data, ByteView sums);

 private:
  std::uint32_t AddWholeChunks(const Content& content, ByteView data, ByteView sums);

  std::optional<ec::CrcComposer> composer_;
  std::array<std::uint8_t, ec::kCrcBytes> merged_sum_{};
};

/// kProtocol unless a packet of this shape can be added to `content`.
Result<void> CheckPacketShape(const Content& content, std::uint64_t offset, ByteView data,
                              ByteView sums);

}  // namespace weft::datanode
