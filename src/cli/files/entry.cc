#include "cli/files/entry.h"

namespace weft::cli {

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
