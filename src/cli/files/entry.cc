#include "cli/files/entry.h"

namespace weft::cli {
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

bool MeansDirectory(const Entry& entry) {
  const std::string name = BaseName(entry.shown);
  return entry.shown.ends_with('/') || name == "." || name == "..";
}

Error PathError(Code code, const Entry& entry) {
  std::string_view reason = "No such file or directory";
  if (code == Code::kAlreadyExists) reason = "File exists";
  if (code == Code::kNotDirectory) reason = "Is not a directory";
  return Fail(code, "`{}': {}", entry.shown, reason);
}

Result<void> RequireFile(const Entry& entry) {
  if (!entry.is_directory()) return {};
  return Fail(Code::kInvalidArgument, "`{}': Is a directory", entry.shown);
}

}  // namespace weft::cli
