#pragma once

#include <cstdint>
#include <string>

namespace weft::test {

/// Bytes that look random and are the same for the same seed.
std::string Pattern(std::size_t length, std::uint64_t seed = 1);

}  // namespace weft::test
