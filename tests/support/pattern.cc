#include "support/pattern.h"

#include <cstring>

#include "common/bytes.h"

namespace weft::test {

std::string Pattern(std::size_t length, std::uint64_t seed) {
  std::string bytes(RoundUp(length, sizeof seed), '\0');
  std::uint64_t state = seed;
  char* const end = bytes.data() + bytes.size();
  for (char* at = bytes.data(); at != end; at += sizeof state) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    const std::uint64_t word = state ^ (state >> 29U);
    std::memcpy(at, &word, sizeof word);
  }
  bytes.resize(length);
  return bytes;
}

}  // namespace weft::test
