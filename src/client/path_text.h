#pragma once

#include <string>
#include <string_view>

namespace weft::client {

/// What follows the last slash, trailing slashes aside; empty for the root.
std::string BaseName(std::string_view path);
std::string ParentPath(std::string_view path);
/// Below `.`, or with an empty directory, the name stands alone.
std::string JoinPath(std::string_view directory, std::string_view name);
/// Whether `path` is `directory` or lies below it. Both are absolute and normal.
bool IsWithin(std::string_view path, std::string_view directory);
/// Whether an absolute path leads through `.snapshot`.
bool IsInSnapshot(std::string_view path);

}  // namespace weft::client
