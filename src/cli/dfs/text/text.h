#pragma once

#include <functional>
#include <string_view>

#include "cli/files/store.h"

namespace weft::cli {

/// Takes decoded bytes, piece by piece. Its failure ends the decoding.
using Emit = std::function<Result<void>(std::string_view)>;

/// Decodes a file as Hadoop's -text does: by its first bytes, or else by how `name` ends. What came
/// before a failure has been emitted.
Result<void> DecodeAsText(Source& source, std::string_view name, const Emit& emit);

}  // namespace weft::cli
