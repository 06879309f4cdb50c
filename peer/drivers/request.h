#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "common/result.h"
#include "weft/file_system.h"

// What the driver's commands share.
namespace weft::driver {

using Fields = std::vector<std::string>;
using Reply = Result<Fields>;

inline constexpr std::size_t kLoadBytes = 6 * kMiB;
inline constexpr std::uint64_t kLoadSeed = 0;

/// A missing or malformed argument throws, and that ends the driver.
struct Request {
  FileSystem fs;
  Fields arguments;

  const std::string& path() const { return arguments.at(0); }
  std::uint64_t number(std::size_t i) const { return std::stoull(arguments.at(i)); }
  bool has(std::size_t i) const { return i < arguments.size(); }
};

Reply Done(const Result<void>& outcome);

/// From the arguments PATH LAYOUT BLOCK_BYTES.
Result<std::unique_ptr<OutputStream>> Create(const Request& request);

/// SplitMix64's output number `index`.
std::uint64_t Word(std::uint64_t seed, std::uint64_t index);

/// The bytes at `offset` of the file that a seed stands for.
std::string Pattern(std::uint64_t seed, std::uint64_t offset, std::size_t length);

Result<void> Compare(ByteView found, std::uint64_t seed, std::uint64_t offset);

}  // namespace weft::driver
