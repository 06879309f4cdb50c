#include "client/path.h"

#include "common/text.h"

namespace weft::client {
namespace {

/// False if `path` climbs above the root. The root is the empty string here.
bool Descend(std::string_view path, std::string& at) {
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (name == "..") {
      if (at.empty()) return false;
      at.resize(at.rfind('/'));
    } else if (!name.empty() && name != ".") {
      at += '/';
      at += name;
    }
  }
  return true;
}

}  // namespace

Result<std::string> ResolvePath(std::string_view base, std::string_view path) {
  if (path.empty()) return Fail(Code::kInvalidPath, "the path is empty");
  if (path.starts_with('/')) base = {};
  std::string resolved;
  resolved.reserve(base.size() + 1 + path.size());
  if (!Descend(base, resolved) || !Descend(path, resolved)) {
    return Fail(Code::kInvalidPath, "{} is above the root", Printable(path));
  }
  if (resolved.empty()) resolved.push_back('/');
  return resolved;
}

}  // namespace weft::client
