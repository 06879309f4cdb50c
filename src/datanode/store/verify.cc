#include "datanode/store/verify.h"

#include <algorithm>
#include <vector>

namespace weft::datanode {
namespace {

constexpr std::uint64_t kVerifyStepBytes = 256 * kKiB;

enum class Evidence : std::uint8_t { kData, kChecksums, kUncheckedData };

/// Carries the CRC32C `crc` over the bytes from `from`, the start of a chunk, to `to`.
Result<std::uint32_t> CarryCrc(const ReplicaReader& reader, Evidence evidence, std::uint32_t crc,
                               std::uint64_t from, std::uint64_t to,
                               const VerifiedSink& sink = nullptr) {
  const ec::ChecksumSpec checksum = reader.checksum();
  const std::uint64_t step = RoundUp(kVerifyStepBytes, checksum.chunk_bytes);
  std::optional<ec::CrcComposer> composer;
  if (evidence == Evidence::kChecksums) composer.emplace(checksum, crc);
  AlignedBuffer data_buffer;
  std::vector<std::uint8_t> sums;
  for (std::uint64_t at = from; at < to; at += step) {
    const std::uint64_t count = std::min(step, to - at);
    sums.resize(checksum.SumsBytes(count));
    RETURN_IF_ERROR(reader.ReadSums(at, sums));
    if (composer) {
      composer->AddChunks(sums, count);
      continue;
    }
    const MutableBytes data = data_buffer.Fit(count);
    RETURN_IF_ERROR(reader.Read(at, data));
    if (evidence == Evidence::kData) RETURN_IF_ERROR(ec::VerifyChecksums(checksum, data, sums, at));
    crc = ec::Crc32c(data, crc);
    if (sink) RETURN_IF_ERROR(sink(at, data, sums));
  }
  return composer ? composer->crc() : crc;
}

Result<void> RequireWholeCrc(const ReplicaReader& reader, const Content& content,
                             std::uint32_t crc) {
  if (crc == content.crc32c) return {};
  return Fail(Code::kChecksum, "blk_{} no longer has the CRC32C that it was written with",
              reader.info().id);
}

}  // namespace

Result<void> RequireIntact(const ReplicaReader& reader, const Content& content) {
  return ReadVerified(reader, content, nullptr);
}

Result<void> ReadVerified(const ReplicaReader& reader, const Content& content,
                          const VerifiedSink& sink) {
  ASSIGN_OR_RETURN(const auto crc, CarryCrc(reader, Evidence::kData, 0, 0, content.length, sink));
  return RequireWholeCrc(reader, content, crc);
}

Result<Content> PrefixOf(const ReplicaReader& reader, const Content& content,
                         std::uint64_t length) {
  if (length == content.length) return content;
  const ec::ChecksumSpec checksum = content.checksum;
  Content prefix{.checksum = checksum, .length = length};
  if (length == 0) return prefix;
  const Evidence evidence =
      checksum.type == ChecksumType::kCrc32c ? Evidence::kChecksums : Evidence::kData;
  const std::uint64_t start = length - prefix.tail_bytes();
  const std::uint64_t end = std::min(RoundUp(length, checksum.chunk_bytes), content.length);
  std::vector<std::uint8_t> chunk(end - start);
  RETURN_IF_ERROR(reader.Read(start, chunk));

  // That the three parts add up to the old CRC vouches for each, the chunk to be cut included.
  ASSIGN_OR_RETURN(const auto before, CarryCrc(reader, evidence, 0, 0, start));
  ASSIGN_OR_RETURN(const auto whole,
                   CarryCrc(reader, evidence, ec::Crc32c(chunk, before), end, content.length));
  RETURN_IF_ERROR(RequireWholeCrc(reader, content, whole));

  const ByteView tail = ByteView(chunk).first(prefix.tail_bytes());
  prefix.crc32c = ec::Crc32c(tail, before);
  prefix.tail_crc = ec::Crc(checksum.type, tail);
  return prefix;
}

Result<Content> CutTo(const ReplicaReader& reader, const Content& content, std::uint64_t length,
                      OnDamage on_damage) {
  Result<Content> proven = PrefixOf(reader, content, length);
  if (proven) return proven;
  const ec::ChecksumSpec checksum = content.checksum;
  Content cut{.checksum = checksum, .length = length};
  const std::uint64_t start = length - cut.tail_bytes();
  const std::uint64_t end = std::min(RoundUp(length, checksum.chunk_bytes), content.length);
  std::vector<std::uint8_t> tail(cut.tail_bytes());
  RETURN_IF_ERROR(reader.Read(start, tail));
  ASSIGN_OR_RETURN(const auto before, CarryCrc(reader, Evidence::kUncheckedData, 0, 0, start));
  cut.crc32c = ec::Crc32c(tail, before);
  cut.tail_crc = ec::Crc(checksum.type, tail);

  const auto matches = [&](std::uint64_t from, std::uint64_t to) {
    return CarryCrc(reader, Evidence::kData, 0, from, to).ok();
  };
  const bool cut_chunk_matches = matches(start, end);
  // If every chunk matches, some were replaced along with their checksums, and nothing says which.
  // A partial last chunk, whose CRC is in the row, fails then too, and so explains nothing.
  const std::uint64_t whole_chunks_end = content.length - content.tail_bytes();
  if (cut_chunk_matches && matches(0, start) && !matches(end, whole_chunks_end)) return cut;
  if (on_damage == OnDamage::kRefuse || proven.error().code() != Code::kChecksum) return proven;
  cut.crc32c = ~cut.crc32c;
  if (!cut_chunk_matches) cut.tail_crc = ~cut.tail_crc;
  return cut;
}

}  // namespace weft::datanode
