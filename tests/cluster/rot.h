#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/disk.h"
#include "support/results.h"

namespace weft::test {

/// Damages `bytes` in each file under `folder` that has them, and counts those files.
inline int RotUnder(const std::string& folder, std::string_view bytes) {
  int damaged = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const Result<std::string> contents = ReadWholeFile(LocalDisk(), entry.path());
    const std::size_t at = contents ? contents->find(bytes) : std::string::npos;
    if (at == std::string::npos) continue;
    Must(
        Must(LocalDisk().Open(entry.path(), OpenMode::kReadWrite))->WriteAt(at, AsBytes("rotten")));
    ++damaged;
  }
  return damaged;
}

}  // namespace weft::test
