#pragma once

#include <optional>
#include <string>

#include "client/session.h"

namespace weft::client {

/// Asks a DataNode for the checksum of each block of the file at `path`, and combines them.
Result<std::optional<FileChecksum>> ChecksumOfFile(Session& session, const std::string& path,
                                                   ChecksumMode mode);

}  // namespace weft::client
