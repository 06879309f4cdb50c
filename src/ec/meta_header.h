#pragma once

#include <cstdint>
#include <string>

#include "ec/checksum.h"

// What precedes the checksums in a replica's `.meta` file: a version, their type and the chunk
// size.
namespace weft::ec {

inline constexpr std::uint16_t kMetaVersion = 1;
inline constexpr std::size_t kMetaHeaderBytes = 7;

inline std::string MetaHeaderOf(ChecksumSpec checksum) {
  std::string header;
  AppendBigEndian(kMetaVersion, header);
  AppendBigEndian(static_cast<std::uint8_t>(checksum.type), header);
  AppendBigEndian(checksum.chunk_bytes, header);
  return header;
}

inline Result<ChecksumSpec> ParseMetaHeader(ByteView header) {
  if (header.size() < kMetaHeaderBytes ||
      LoadBigEndian<std::uint16_t>(header.data()) != kMetaVersion) {
    return Fail(Code::kProtocol, "the checksums' file has an unknown format");
  }
  return ChecksumSpec::Make(header[2], LoadBigEndian<std::uint32_t>(&header[3]));
}

}  // namespace weft::ec
