#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/types.h"

// The names in a trash, on which clients and the NameNode agree with Hadoop's.
namespace weft {

inline constexpr std::string_view kTrashName = ".Trash";
inline constexpr std::string_view kCurrentTrash = "Current";

/// In the local time zone. Each further attempt is for when the last name was taken.
std::string TrashCheckpointName(FileTime made, int attempt = 0);
/// Nothing if the name is not a checkpoint's.
std::optional<FileTime> TrashCheckpointTime(std::string_view name);

}  // namespace weft
