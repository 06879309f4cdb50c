#include "request.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/text.h"

namespace weft::driver {

Reply Done(const Result<void>& outcome) {
  RETURN_IF_ERROR(outcome);
  return Fields();
}

Result<std::unique_ptr<OutputStream>> Create(const Request& request) {
  CreateOptions options{.overwrite = true,
                        .replication = ParseInteger<int>(request.arguments.at(1))};
  options.replicate = options.replication.has_value();
  if (!options.replicate) options.ec_policy = request.arguments.at(1);
  if (request.number(2) != 0) options.block_bytes = request.number(2);
  return request.fs.Create(request.path(), options);
}

std::uint64_t Word(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t word = seed + ((index + 1) * 0x9E3779B97F4A7C15U);
  word = (word ^ (word >> 30U)) * 0xBF58476D1CE4E5B9U;
  word = (word ^ (word >> 27U)) * 0x94D049BB133111EBU;
  return word ^ (word >> 31U);
}

std::string Pattern(std::uint64_t seed, std::uint64_t offset, std::size_t length) {
  static_assert(std::endian::native == std::endian::little);
  const std::size_t skip = offset % sizeof seed;
  std::string bytes(RoundUp(skip + length, sizeof seed), '\0');
  for (std::size_t at = 0; at < bytes.size(); at += sizeof seed) {
    const std::uint64_t place = offset + at;
    const std::uint64_t word =
        Word(seed, (seed == kLoadSeed ? place % kLoadBytes : place) / sizeof seed);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  return bytes.substr(skip, length);
}

Result<void> Compare(ByteView found, std::uint64_t seed, std::uint64_t offset) {
  const std::string wanted = Pattern(seed, offset, found.size());
  if (AsText(found) == wanted) return {};
  const auto wrong = std::ranges::mismatch(wanted, AsText(found)).in1 - wanted.begin();
  return Fail(Code::kIo, "wrong byte at {}", offset + wrong);
}

}  // namespace weft::driver
