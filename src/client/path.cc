#include "client/path.h"

#include <absl/strings/str_split.h>

#include <vector>

#include "common/text.h"

namespace weft::client {

Result<std::string> ResolvePath(std::string_view base, std::string_view path) {
  if (path.empty()) return Fail(Code::kInvalidPath, "the path is empty");
  const std::string whole = fmt::format("{}/{}", path.starts_with('/') ? "" : base, path);
  std::vector<std::string> names;
  for (const auto name : absl::StrSplit(whole, '/', absl::SkipEmpty())) {
    if (name == "..") {
      if (names.empty()) return Fail(Code::kInvalidPath, "{} is above the root", Printable(path));
      names.pop_back();
    } else if (name != ".") {
      names.emplace_back(name);
    }
  }
  return fmt::format("/{}", fmt::join(names, "/"));
}

}  // namespace weft::client
