#pragma once

#include "cli/files/store.h"

// What a copy keeps besides the bytes.
namespace weft::cli {

/// Fails if only one of the two is below `/.reserved/raw`, as raw attributes would then be lost.
Result<void> CheckBothRawOrNeither(const Entry& source, const Entry& target);

/// For a copy that is to get the mode of `source`: no more open to others than it will be then.
std::uint16_t ModeDuringCopy(const Entry& source, Attributes chosen);

/// Gives `target` the chosen attributes of `source`, and between raw paths its raw ones. Only
/// clusters have ACLs and extended attributes; it fails if the target cannot take them.
Result<void> CopyAttributes(const Store& from, const Entry& source, const Store& to,
                            const Entry& target, Attributes chosen);

}  // namespace weft::cli
