#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/disk.h"
#include "support/results.h"

namespace weft::test {

inline std::string SegmentFile(const std::string& directory, std::uint64_t number) {
  return fmt::format("{}/segment-{:020}", directory, number);
}

inline std::string Contents(const std::string& path) {
  return Must(ReadWholeFile(LocalDisk(), path));
}

inline void SetContents(const std::string& path, std::string_view contents) {
  const std::unique_ptr<File> file = Must(LocalDisk().Open(path, OpenMode::kOpenOrCreate));
  Must(file->WriteAt(0, AsBytes(contents)));
  Must(file->Truncate(contents.size()));
}

inline void FlipBit(const std::string& path, std::size_t offset) {
  std::string contents = Contents(path);
  AsMutableBytes(contents)[offset] ^= 1U;
  SetContents(path, contents);
}

}  // namespace weft::test
