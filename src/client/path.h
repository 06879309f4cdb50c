#pragma once

#include <string>
#include <string_view>

#include "common/result.h"

namespace weft::client {

/// `path` made absolute from `base`, without `.`, `..` or needless slashes.
Result<std::string> ResolvePath(std::string_view base, std::string_view path);

}  // namespace weft::client
