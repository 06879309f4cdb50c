#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "common/disk.h"
#include "common/result.h"

// How each of the journal's files begins: a magic, a version and a checksummed message.
namespace weft::journal {

inline constexpr std::uint32_t kFormatVersion = 1;

/// A sector that cannot be read is as lost as one that fails its checksum, and so is kChecksum.
Result<std::string> ReadOrDamaged(const File& file, std::uint64_t offset, std::uint64_t length);

std::string Enclose(std::string_view magic, const google::protobuf::MessageLite& message);

/// Bytes after the envelope are ignored. kChecksum for damage, kUnsupported for a newer version.
Result<void> Disclose(std::string_view magic, std::string_view bytes, const std::string& path,
                      google::protobuf::MessageLite& message);

}  // namespace weft::journal
