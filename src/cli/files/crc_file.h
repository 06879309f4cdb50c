#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cli/files/store.h"

// Hadoop's local file system keeps the checksums of NAME beside it, in `.NAME.crc`.
namespace weft::cli {

inline constexpr std::string_view kCrcFileSuffix = ".crc";

/// Passes bytes on to `data`, the sink of `file`, and writes their checksums beside it.
Result<std::unique_ptr<Sink>> WithCrcFile(std::unique_ptr<Sink> data, const Store& store,
                                          const Entry& file, const SinkOptions& options);

/// Whether a local file holds the checksums of another that is still there.
bool IsLocalCrcFile(const std::string& path);
/// For a local file that has been replaced or removed: Hadoop would find the next one corrupt.
void RemoveLocalCrcFileOf(const std::string& path);

}  // namespace weft::cli
