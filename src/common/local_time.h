#pragma once

#include <optional>
#include <string>

#include "weft/types.h"

namespace weft {

/// In the local time zone, by a pattern of strftime.
std::string FormatTime(FileTime time, const char* pattern);

/// The reverse, if the whole text fits the pattern.
std::optional<FileTime> ParseTime(const std::string& text, const char* pattern);

}  // namespace weft
