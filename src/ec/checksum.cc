#include "ec/checksum.h"

#include <isa-l/crc.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <bit>

namespace weft::ec {
namespace {

constexpr std::array<std::string_view, 3> kTypeNames = {"NULL", "CRC32", "CRC32C"};

/// Polynomials modulo a CRC's own, bit-reversed as the CRCs are: the top bit is x^0.
class CrcField {
 public:
  static constexpr std::uint32_t kOne = 1U << 31U;

  static const CrcField& Of(ChecksumType type) {
    static const CrcField kCrc32(0xEDB88320);
    static const CrcField kCrc32c(0x82F63B78);
    return type == ChecksumType::kCrc32 ? kCrc32 : kCrc32c;
  }

  constexpr explicit CrcField(std::uint32_t polynomial) : polynomial_(polynomial) {
    std::uint32_t shift = kOne >> 8U;
    for (std::uint32_t& entry : shifts_) {
      entry = shift;
      shift = Multiply(shift, shift);
    }
  }

  constexpr std::uint32_t TimesX(std::uint32_t value) const {
    return (value >> 1U) ^ ((value & 1U) * polynomial_);
  }

  constexpr std::uint32_t Multiply(std::uint32_t a, std::uint32_t b) const {
    std::uint32_t product = 0;
    for (; a != 0; a <<= 1U, b = TimesX(b)) product ^= (a >> 31U) * b;
    return product;
  }

  /// What `crc` adds to the CRC of a string in which `bytes` more follow.
  std::uint32_t Shift(std::uint32_t crc, std::uint64_t bytes) const {
    for (; bytes != 0; bytes &= bytes - 1) crc = Multiply(crc, shifts_[std::countr_zero(bytes)]);
    return crc;
  }

 private:
  std::uint32_t polynomial_;
  std::array<std::uint32_t, 64> shifts_{};  // Entry i is x^(8 * 2^i).
};

void CheckSumsLength(ChecksumSpec spec, std::uint64_t data_bytes, ByteView sums) {
  INVARIANT(sums.size() == spec.SumsBytes(data_bytes), "{} bytes of checksums for {} of data",
            sums.size(), data_bytes);
}

/// At most INT_MAX bytes.
std::uint32_t ShortCrc32c(const std::uint8_t* bytes, std::size_t count, std::uint32_t seed) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): ISA-L declares nothing const.
  return ~crc32_iscsi(const_cast<std::uint8_t*>(bytes), static_cast<int>(count), ~seed);
}

/// Chunks are so short that a further call shows, so the usual type goes straight to ISA-L.
inline std::uint32_t ChunkCrc(ChecksumSpec spec, ByteView data, std::size_t chunk) {
  const ByteView rest = data.subspan(chunk * spec.chunk_bytes);
  const std::size_t count = std::min<std::size_t>(rest.size(), spec.chunk_bytes);
  return spec.type == ChecksumType::kCrc32c ? ShortCrc32c(rest.data(), count, 0)
                                            : Crc(spec.type, rest.first(count));
}

EVP_MD_CTX* DigestContext(const std::shared_ptr<void>& context) {
  return static_cast<EVP_MD_CTX*>(context.get());
}

}  // namespace

std::string_view ChecksumTypeName(ChecksumType type) {
  return kTypeNames.at(static_cast<std::size_t>(type));
}

std::optional<ChecksumType> ParseChecksumType(std::string_view name) {
  const auto* found = std::ranges::find(kTypeNames, name);
  if (found == kTypeNames.end()) return std::nullopt;
  return static_cast<ChecksumType>(found - kTypeNames.begin());
}

Result<ChecksumSpec> ChecksumSpec::Make(std::uint32_t type, std::uint64_t chunk_bytes) {
  if (type >= kTypeNames.size()) {
    return Fail(Code::kInvalidArgument, "unknown checksum type {}", type);
  }
  if (chunk_bytes == 0 || chunk_bytes > kMaxChunkBytes) {
    return Fail(Code::kInvalidArgument, "{} bytes per checksum is not between 1 and {}",
                chunk_bytes, kMaxChunkBytes);
  }
  return ChecksumSpec{static_cast<ChecksumType>(type), static_cast<std::uint32_t>(chunk_bytes)};
}

std::uint32_t Crc32c(ByteView bytes, std::uint32_t seed) {
  while (!bytes.empty()) {
    const std::size_t step = std::min(bytes.size(), kGiB);
    seed = ShortCrc32c(bytes.data(), step, seed);
    bytes = bytes.subspan(step);
  }
  return seed;
}

std::uint32_t Crc(ChecksumType type, ByteView bytes, std::uint32_t seed) {
  if (type == ChecksumType::kCrc32c) return Crc32c(bytes, seed);
  return type == ChecksumType::kCrc32 ? crc32_gzip_refl(seed, bytes.data(), bytes.size()) : 0;
}

void ComputeChecksums(ChecksumSpec spec, ByteView data, MutableBytes sums) {
  CheckSumsLength(spec, data.size(), sums);
  for (std::size_t chunk = 0; chunk < sums.size() / kCrcBytes; ++chunk) {
    StoreBigEndian(ChunkCrc(spec, data, chunk), &sums[chunk * kCrcBytes]);
  }
}

Result<void> VerifyChecksums(ChecksumSpec spec, ByteView data, ByteView sums,
                             std::uint64_t offset) {
  CheckSumsLength(spec, data.size(), sums);
  for (std::size_t chunk = 0; chunk < sums.size() / kCrcBytes; ++chunk) {
    const std::uint32_t actual = ChunkCrc(spec, data, chunk);
    const auto expected = LoadBigEndian<std::uint32_t>(&sums[chunk * kCrcBytes]);
    if (actual != expected) {
      return Fail(Code::kChecksum, "checksum mismatch at byte {}: {} is {:08x}, expected {:08x}",
                  offset + (chunk * spec.chunk_bytes), ChecksumTypeName(spec.type), actual,
                  expected);
    }
  }
  return {};
}

std::uint32_t CombineCrcs(ChecksumType type, std::uint32_t first, std::uint32_t second,
                          std::uint64_t second_bytes) {
  if (type == ChecksumType::kNull) return 0;
  return CrcField::Of(type).Shift(first, second_bytes) ^ second;
}

/// Shifting is linear, so a CRC is shifted past one chunk a byte at a time.
struct CrcComposer::Tables {
  explicit Tables(ChecksumSpec spec) {
    const CrcField& field = CrcField::Of(spec.type);
    std::array<std::uint32_t, 32> by_bit{};
    by_bit.back() = field.Shift(CrcField::kOne, spec.chunk_bytes);
    for (std::size_t bit = by_bit.size() - 1; bit > 0; --bit) {
      by_bit[bit - 1] = field.TimesX(by_bit[bit]);
    }
    for (std::size_t byte = 0; byte < by_byte.size(); ++byte) {
      for (std::size_t value = 1; value < by_byte[byte].size(); ++value) {
        by_byte[byte][value] =
            by_byte[byte][value & (value - 1)] ^ by_bit[(byte * 8) + std::countr_zero(value)];
      }
    }
  }

  std::uint32_t Shift(std::uint32_t crc) const {
    return by_byte[0][crc & 0xFFU] ^ by_byte[1][(crc >> 8U) & 0xFFU] ^
           by_byte[2][(crc >> 16U) & 0xFFU] ^ by_byte[3][crc >> 24U];
  }

  std::array<std::array<std::uint32_t, 256>, kCrcBytes> by_byte{};
};

CrcComposer::CrcComposer(ChecksumSpec spec, std::uint32_t crc)
    : spec_(spec),
      tables_(std::make_shared<Tables>(spec)),
      crc_(spec.type == ChecksumType::kNull ? 0 : crc) {}

void CrcComposer::Add(std::uint32_t crc, std::uint64_t length) {
  crc_ = CombineCrcs(spec_.type, crc_, crc, length);
}

void CrcComposer::AddChunks(ByteView sums, std::uint64_t data_bytes) {
  CheckSumsLength(spec_, data_bytes, sums);
  const std::size_t whole_end = data_bytes / spec_.chunk_bytes * spec_.crc_bytes();
  const Tables& tables = *tables_;
  std::uint32_t crc = crc_;
  for (std::size_t at = 0; at < whole_end; at += kCrcBytes) {
    crc = tables.Shift(crc) ^ LoadBigEndian<std::uint32_t>(&sums[at]);
  }
  crc_ = crc;
  if (whole_end < sums.size()) {
    Add(LoadBigEndian<std::uint32_t>(&sums[whole_end]), data_bytes % spec_.chunk_bytes);
  }
}

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  const int started = EVP_DigestInit_ex(DigestContext(context_), EVP_md5(), nullptr);
  INVARIANT(started == 1, "OpenSSL offers no MD5");
}

void Md5::Add(ByteView bytes) {
  EVP_DigestUpdate(DigestContext(context_), bytes.data(), bytes.size());
}

std::string Md5::Finish() {
  std::string digest(kMd5Bytes, '\0');
  EVP_DigestFinal_ex(DigestContext(context_), AsMutableBytes(digest).data(), nullptr);
  return digest;
}

std::string Md5OfDigests(std::string_view digests) {
  std::string padded(digests);
  padded.resize(std::bit_ceil(std::max(digests.size(), 2 * kMd5Bytes)));
  Md5 md5;
  md5.Add(AsBytes(padded));
  return md5.Finish();
}

}  // namespace weft::ec
