#pragma once

#include <optional>
#include <string>

#include "client/session.h"

namespace weft::client {

/// Asks a DataNode for the checksum of each block of the file at `path`, and combines them. With
/// `length`, it is that of so many bytes from the start.
Result<std::optional<FileChecksum>> ChecksumOfFile(Session& session, const std::string& path,
                                                   ChecksumMode mode,
                                                   std::uint64_t length = UINT64_MAX);

}  // namespace weft::client
