#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/result.h"
#include "weft/types.h"

// Reads statuses straight from their bytes, which takes half the time of going through generated
// messages. In each, `path` is the one that was asked about; a listed entry's name is added to it.
namespace weft::client {

Result<FileStatus> DecodeStatus(std::string_view bytes, std::string_view path);

/// Adds a DirectoryListing's entries. Returns the name after which to go on, if more remain.
Result<std::optional<std::string>> DecodeListing(std::string_view bytes, std::string_view path,
                                                 std::vector<FileStatus>& entries);

}  // namespace weft::client
