#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/result.h"
#include "weft/checksum_type.h"

namespace weft::ec {

inline constexpr std::size_t kCrcBytes = 4;
inline constexpr std::uint32_t kMaxChunkBytes = 16 * kMiB;

/// `NULL`, `CRC32` or `CRC32C`, as in `dfs.checksum.type`.
std::string_view ChecksumTypeName(ChecksumType type);
std::optional<ChecksumType> ParseChecksumType(std::string_view name);

/// How data is guarded: a big-endian CRC for each chunk, the last of which may be short.
struct ChecksumSpec {
  ChecksumType type = ChecksumType::kCrc32c;
  std::uint32_t chunk_bytes = 512;

  /// From numbers as the wire and `.meta` files hold them; refuses an unknown type, and a chunk
  /// size of zero or above kMaxChunkBytes.
  static Result<ChecksumSpec> Make(std::uint32_t type, std::uint64_t chunk_bytes);

  /// The size of one chunk's checksum.
  std::size_t crc_bytes() const { return type == ChecksumType::kNull ? 0 : kCrcBytes; }
  /// The size of the checksums of `data_bytes` that start on a chunk boundary.
  std::uint64_t SumsBytes(std::uint64_t data_bytes) const {
    return CeilDiv(data_bytes, chunk_bytes) * crc_bytes();
  }

  bool operator==(const ChecksumSpec&) const = default;
};

/// The standard CRC of `bytes`. With `seed` the CRC of what came before, that of both together.
std::uint32_t Crc32c(ByteView bytes, std::uint32_t seed = 0);
/// Likewise for any type; 0 for kNull.
std::uint32_t Crc(ChecksumType type, ByteView bytes, std::uint32_t seed = 0);

/// `sums` must be `spec.SumsBytes(data.size())` long, here and below.
void ComputeChecksums(ChecksumSpec spec, ByteView data, MutableBytes sums);

/// kChecksum if a chunk does not match. The message gives its position, counting from `offset`.
Result<void> VerifyChecksums(ChecksumSpec spec, ByteView data, ByteView sums,
                             std::uint64_t offset = 0);

/// The CRC of two byte strings joined, from the CRC of each. Takes up to a few microseconds.
std::uint32_t CombineCrcs(ChecksumType type, std::uint32_t first, std::uint32_t second,
                          std::uint64_t second_bytes);

/// Folds the CRCs of consecutive pieces into the CRC of the whole, which is Hadoop's
/// COMPOSITE_CRC. Pieces of `spec.chunk_bytes` cost four table look-ups each.
class CrcComposer {
 public:
  /// `crc` is that of whatever precedes the first piece. For kNull the result is always 0.
  explicit CrcComposer(ChecksumSpec spec, std::uint32_t crc = 0);

  /// Adds a piece of any length.
  void Add(std::uint32_t crc, std::uint64_t length);
  /// Adds `data_bytes` by their chunks' checksums; the last chunk may be short.
  void AddChunks(ByteView sums, std::uint64_t data_bytes);

  std::uint32_t crc() const { return crc_; }

 private:
  struct Tables;

  ChecksumSpec spec_;
  std::shared_ptr<const Tables> tables_;
  std::uint32_t crc_;
};

inline constexpr std::size_t kMd5Bytes = 16;

/// An MD5 digest of bytes that arrive in pieces. A block's MD5 checksum is that of its CRCs.
class Md5 {
 public:
  Md5();
  void Add(ByteView bytes);
  /// kMd5Bytes raw bytes. Call it once.
  std::string Finish();

 private:
  std::shared_ptr<void> context_;
};

/// A group's or file's MD5 checksum, from its blocks' digests joined in order. Hadoop digests its
/// whole buffer, so they are padded with zeros to a power of two, at least 32 bytes.
std::string Md5OfDigests(std::string_view digests);

}  // namespace weft::ec
