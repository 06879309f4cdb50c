#include "ec/checksum.h"

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>

#include <random>

namespace weft::ec {
namespace {

std::vector<std::uint8_t> Noise(std::size_t length) {
  std::vector<std::uint8_t> bytes(length);
  std::ranges::generate(bytes, std::mt19937(length));
  return bytes;
}

std::vector<std::uint8_t> SumsOf(ChecksumSpec spec, ByteView data) {
  std::vector<std::uint8_t> sums(spec.SumsBytes(data.size()));
  ComputeChecksums(spec, data, sums);
  return sums;
}

TEST(Checksum, CrcsAreTheStandardOnesStoredBigEndian) {
  const ByteView digits = AsBytes("123456789");
  EXPECT_THAT(SumsOf({ChecksumType::kCrc32c}, digits),
              testing::ElementsAre(0xE3, 0x06, 0x92, 0x83));
  EXPECT_THAT(SumsOf({ChecksumType::kCrc32}, digits), testing::ElementsAre(0xCB, 0xF4, 0x39, 0x26));
  EXPECT_THAT(SumsOf({ChecksumType::kNull}, digits), testing::IsEmpty());
  EXPECT_EQ(Crc32c(digits.subspan(4), Crc32c(digits.first(4))), 0xE3069283);
}

TEST(Checksum, AFlippedBitIsFoundInItsChunk) {
  const ChecksumSpec spec;
  std::vector<std::uint8_t> data = Noise(1100);
  const std::vector<std::uint8_t> sums = SumsOf(spec, data);
  EXPECT_TRUE(VerifyChecksums(spec, data, sums).ok());
  for (std::size_t at = 0; at < data.size(); ++at) {
    data[at] ^= 1U;
    ASSERT_THAT(VerifyChecksums(spec, data, sums, 4096).error().message(),
                testing::HasSubstr(fmt::format("at byte {}:", 4096 + RoundDown(at, 512))));
    data[at] ^= 1U;
  }
}

TEST(Checksum, ComposedChunksGiveTheCrcOfTheWhole) {
  for (const ChecksumType type : {ChecksumType::kCrc32, ChecksumType::kCrc32c}) {
    for (const std::uint32_t chunk : {1, 100, 512, 65536}) {
      for (const std::size_t length : {7, 8, 518, 519, 520, 200'000}) {
        const std::vector<std::uint8_t> whole = Noise(length);
        const ByteView rest = ByteView(whole).subspan(7);
        CrcComposer composer({type, chunk}, Crc(type, ByteView(whole).first(7)));
        composer.AddChunks(SumsOf({type, chunk}, rest), rest.size());
        EXPECT_EQ(composer.crc(), Crc(type, whole)) << chunk << " " << length;
      }
    }
  }
}

TEST(Checksum, CombiningWorksPastFourGibibytes) {
  const auto combine = [](std::uint32_t crc, std::uint64_t bytes) {
    return CombineCrcs(ChecksumType::kCrc32c, crc, 0, bytes);
  };
  EXPECT_EQ(combine(combine(0x12345678, 3 * kGiB), 3 * kGiB), combine(0x12345678, 6 * kGiB));
}

TEST(Checksum, DigestsArePaddedAsHadoopPadsThem) {
  // What Hadoop prints for an empty file.
  EXPECT_EQ(absl::BytesToHexString(Md5OfDigests("")), "70bc8f4b72a86921468bf8e8441dce51");
  Md5 md5;
  md5.Add(AsBytes(std::string(48, 'x')));
  md5.Add(AsBytes(std::string(16, '\0')));
  EXPECT_EQ(Md5OfDigests(std::string(48, 'x')), md5.Finish());
}

TEST(Checksum, NonsenseFromOutsideIsRefused) {
  EXPECT_EQ(*ChecksumSpec::Make(2, 512), ChecksumSpec());
  EXPECT_FALSE(ChecksumSpec::Make(3, 512).ok());
  EXPECT_FALSE(ChecksumSpec::Make(2, 0).ok());
  EXPECT_FALSE(ChecksumSpec::Make(2, kMaxChunkBytes + 1).ok());
  EXPECT_EQ(ParseChecksumType("CRC32"), ChecksumType::kCrc32);
  EXPECT_EQ(ParseChecksumType("MD5"), std::nullopt);
}

}  // namespace
}  // namespace weft::ec
