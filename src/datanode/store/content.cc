#include "datanode/store/content.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weft::datanode {
namespace {

constexpr std::size_t kCopyStepBytes = 64 * kKiB;
constexpr std::size_t kMatchStepBytes = 256 * kKiB;

// Outside these bounds it is quicker to run the CRC over the data than to compose it.
constexpr std::size_t kMinComposedBytes = 16 * kKiB;
constexpr std::size_t kMinComposedChunkBytes = 64;

std::uint32_t FirstCrc(ByteView sums) {
  return sums.empty() ? 0 : LoadBigEndian<std::uint32_t>(sums.data());
}

std::uint64_t RoomInChunk(const Content& content) {
  return content.checksum.chunk_bytes - content.tail_bytes();
}

/// Adds bytes that end within the current chunk, whose CRC then is `chunk_crc`.
void AddWithinChunk(Content& content, ByteView bytes, std::uint32_t chunk_crc) {
  content.length += bytes.size();
  content.crc32c = ec::Crc32c(bytes, content.crc32c);
  content.tail_crc = content.tail_bytes() == 0 ? 0 : chunk_crc;
}

/// How many of `bytes` bring the current chunk to `chunk_crc`. A crash between the write of data
/// and that of its checksums leaves a CRC that covers only part of its chunk.
std::size_t MatchingBytes(const Content& content, ByteView bytes, std::uint32_t chunk_crc) {
  const ChecksumType type = content.checksum.type;
  if (ec::Crc(type, bytes, content.tail_crc) == chunk_crc) return bytes.size();
  std::size_t matching = 0;
  std::uint32_t crc = content.tail_crc;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    crc = ec::Crc(type, bytes.subspan(at, 1), crc);
    if (crc == chunk_crc) matching = at + 1;
  }
  return matching;
}

class RegionReader final : public ReplicaReader {
 public:
  RegionReader(Regions regions, const Content& content, const ReplicaInfo& info,
               std::uint64_t visible_length, std::shared_ptr<void> token)
      : regions_(std::move(regions)),
        content_(content),
        info_(info),
        visible_(visible_length),
        token_(std::move(token)) {}

  const ReplicaInfo& info() const override { return info_; }
  std::uint64_t visible_length() const override { return visible_; }
  ec::ChecksumSpec checksum() const override { return content_.checksum; }
  FileRange file() const override {
    return {.descriptor = regions_.data.file->descriptor(), .offset = regions_.data.start};
  }
  FileRange sums_file() const override {
    return {.descriptor = regions_.sums.file->descriptor(), .offset = regions_.sums.start};
  }

  Result<void> Read(std::uint64_t offset, MutableBytes into) const override {
    if (offset > content_.length || into.size() > content_.length - offset) return PastEnd(offset);
    return regions_.data.Read(offset, into);
  }

  Result<void> ReadSums(std::uint64_t offset, MutableBytes sums) const override {
    INVARIANT(offset % content_.checksum.chunk_bytes == 0 && sums.size() % ec::kCrcBytes == 0,
              "{} bytes of checksums from byte {}", sums.size(), offset);
    if (offset > content_.length) return PastEnd(offset);
    const std::uint64_t first = content_.checksum.SumsBytes(offset);
    if (first + sums.size() > content_.sums_bytes()) return PastEnd(offset);
    if (first + sums.size() > content_.next_sum_offset()) {
      StoreBigEndian(content_.tail_crc, sums.last(ec::kCrcBytes).data());
      sums = sums.first(sums.size() - ec::kCrcBytes);
    }
    return regions_.sums.Read(first, sums);
  }

 private:
  Error PastEnd(std::uint64_t offset) const {
    return Fail(Code::kInvalidArgument, "a read from byte {} of blk_{} passes its end, at {}",
                offset, info_.id, content_.length);
  }

  const Regions regions_;
  const Content content_;
  const ReplicaInfo info_;
  const std::uint64_t visible_;
  const std::shared_ptr<void> token_;
};

}  // namespace

Result<void> CopyBytes(const Region& from, const Region& to, std::uint64_t count) {
  std::vector<std::uint8_t> buffer(std::min(count, kCopyStepBytes));
  for (std::uint64_t at = 0; at < count; at += buffer.size()) {
    const MutableBytes step = MutableBytes(buffer).first(std::min(buffer.size(), count - at));
    RETURN_IF_ERROR(from.Read(at, step));
    RETURN_IF_ERROR(to.Write(at, step));
  }
  return {};
}

Result<void> CopyContent(const Regions& from, const Regions& to, const Content& content) {
  RETURN_IF_ERROR(CopyBytes(from.data, to.data, content.length));
  RETURN_IF_ERROR(CopyBytes(from.sums, to.sums, content.next_sum_offset()));
  return WriteTailCrc(to.sums, content);
}

Result<void> WriteTailCrc(const Region& sums, const Content& content) {
  if (content.tail_bytes() == 0) return {};
  std::array<std::uint8_t, ec::kCrcBytes> bytes{};
  StoreBigEndian(content.tail_crc, bytes.data());
  return sums.Write(content.next_sum_offset(), ByteView(bytes).first(content.checksum.crc_bytes()));
}

Result<Content> LongestMatch(const Regions& regions, Content trusted, std::uint64_t limit) {
  const ec::ChecksumSpec checksum = trusted.checksum;
  const std::uint64_t step_bytes = RoundUp(kMatchStepBytes, checksum.chunk_bytes);
  AlignedBuffer data_buffer;
  AlignedBuffer sums_buffer;
  while (trusted.length < limit) {
    const std::uint64_t count = std::min(step_bytes - trusted.tail_bytes(), limit - trusted.length);
    MutableBytes data = data_buffer.Fit(count);
    MutableBytes sums = sums_buffer.Fit(checksum.SumsBytes(trusted.tail_bytes() + count));
    RETURN_IF_ERROR(regions.data.Read(trusted.length, data));
    RETURN_IF_ERROR(regions.sums.Read(trusted.next_sum_offset(), sums));
    while (!data.empty()) {
      const ByteView piece = data.first(std::min(data.size(), RoomInChunk(trusted)));
      const std::size_t matching = MatchingBytes(trusted, piece, FirstCrc(sums));
      if (matching > 0) AddWithinChunk(trusted, piece.first(matching), FirstCrc(sums));
      if (matching < piece.size()) return trusted;
      data = data.subspan(piece.size());
      sums = sums.subspan(checksum.crc_bytes());
    }
  }
  return trusted;
}

Result<Content> Rewrite(const Regions& regions, const Content& content, ByteView bytes) {
  Content after = content;
  std::string sums;
  for (ByteView rest = bytes; !rest.empty();) {
    const ByteView piece = rest.first(std::min(rest.size(), RoomInChunk(after)));
    const std::uint32_t crc = ec::Crc(after.checksum.type, piece, after.tail_crc);
    AddWithinChunk(after, piece, crc);
    if (after.tail_bytes() == 0 && after.checksum.crc_bytes() != 0) AppendBigEndian(crc, sums);
    rest = rest.subspan(piece.size());
  }
  RETURN_IF_ERROR(regions.data.Write(content.length, bytes));
  RETURN_IF_ERROR(regions.sums.Write(content.next_sum_offset(), AsBytes(sums)));
  return after;
}

std::unique_ptr<ReplicaReader> MakeReplicaReader(Regions regions, const Content& content,
                                                 const ReplicaInfo& info,
                                                 std::uint64_t visible_length,
                                                 std::shared_ptr<void> token) {
  return std::make_unique<RegionReader>(std::move(regions), content, info, visible_length,
                                        std::move(token));
}

Result<void> CheckPacketShape(const Content& content, std::uint64_t offset, ByteView data,
                              ByteView sums) {
  const ec::ChecksumSpec checksum = content.checksum;
  if (offset > content.length) {
    return Fail(Code::kProtocol, "a packet at byte {} leaves a gap after the {} bytes stored",
                offset, content.length);
  }
  if (sums.size() != checksum.SumsBytes(data.size())) {
    return Fail(Code::kProtocol, "a packet has {} bytes of checksums for {} bytes of data",
                sums.size(), data.size());
  }
  const std::uint64_t into_chunk = offset % checksum.chunk_bytes;
  if (into_chunk != 0 && into_chunk + data.size() > checksum.chunk_bytes) {
    return Fail(Code::kProtocol,
                "a packet starts in mid-chunk, at byte {}, and runs past the chunk", offset);
  }
  return {};
}

Result<PacketAppender::Growth> PacketAppender::Extend(const Content& content, std::uint64_t offset,
                                                      ByteView data, ByteView sums) {
  const ec::ChecksumSpec checksum = content.checksum;
  const bool starts_on_chunk = offset % checksum.chunk_bytes == 0;
  const ByteView fresh = data.subspan(content.length - offset);
  const ByteView fresh_sums =
      starts_on_chunk ? sums.subspan(content.next_sum_offset() - checksum.SumsBytes(offset)) : sums;

  Content after = content;
  ByteView rest = fresh;
  ByteView rest_sums = fresh_sums;
  std::uint32_t merged_crc = 0;
  if (content.tail_bytes() != 0) {
    const ByteView head = fresh.first(std::min(fresh.size(), RoomInChunk(content)));
    merged_crc = ec::Crc(checksum.type, head, content.tail_crc);
    if (starts_on_chunk && merged_crc != FirstCrc(fresh_sums)) {
      return Fail(Code::kChecksum, "the chunk resent before byte {} differs from the one stored",
                  content.length);
    }
    AddWithinChunk(after, head, merged_crc);
    rest = rest.subspan(head.size());
    rest_sums = rest_sums.subspan(checksum.crc_bytes());
  }
  const std::size_t whole = RoundDown(rest.size(), checksum.chunk_bytes);
  const std::size_t whole_sums = checksum.SumsBytes(whole);
  after.crc32c = AddWholeChunks(after, rest.first(whole), rest_sums.first(whole_sums));
  after.length += whole;
  if (whole < rest.size()) {
    AddWithinChunk(after, rest.subspan(whole), FirstCrc(rest_sums.subspan(whole_sums)));
  }
  if (starts_on_chunk) return Growth{after, fresh, fresh_sums};
  StoreBigEndian(merged_crc, merged_sum_.data());
  return Growth{after, fresh, ByteView(merged_sum_).first(checksum.crc_bytes())};
}

std::uint32_t PacketAppender::AddWholeChunks(const Content& content, ByteView data, ByteView sums) {
  if (content.checksum.type != ChecksumType::kCrc32c || data.size() < kMinComposedBytes ||
      content.checksum.chunk_bytes < kMinComposedChunkBytes) {
    return ec::Crc32c(data, content.crc32c);
  }
  // Its tables are costly to build, so a run of whole-chunk packets shares one composer.
  if (!composer_ || composer_->crc() != content.crc32c) {
    composer_.emplace(content.checksum, content.crc32c);
  }
  composer_->AddChunks(sums, data.size());
  return composer_->crc();
}

}  // namespace weft::datanode
