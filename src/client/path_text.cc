#include "client/path_text.h"

#include <fmt/format.h>

namespace weft::client {
namespace {

std::string_view WithoutTrailingSlashes(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return path;
}

}  // namespace

std::string BaseName(std::string_view path) {
  path = WithoutTrailingSlashes(path);
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string ParentPath(std::string_view path) {
  path = WithoutTrailingSlashes(path);
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(WithoutTrailingSlashes(path.substr(0, slash + 1)));
}

std::string JoinPath(std::string_view directory, std::string_view name) {
  if (name.empty()) return std::string(directory);
  if (directory.empty() || directory == ".") return std::string(name);
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

bool IsWithin(std::string_view path, std::string_view directory) {
  return directory == "/" || path == directory || path.starts_with(std::string(directory) + '/');
}

bool IsInSnapshot(std::string_view path) {
  return path.ends_with("/.snapshot") || path.find("/.snapshot/") != std::string_view::npos;
}

}  // namespace weft::client
