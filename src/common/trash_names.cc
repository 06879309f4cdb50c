#include "common/trash_names.h"

#include "common/local_time.h"

namespace weft {
namespace {

constexpr const char* kCheckpointPattern = "%y%m%d%H%M%S";
constexpr const char* kOldCheckpointPattern = "%y%m%d%H%M";

}  // namespace

std::string TrashCheckpointName(FileTime made, int attempt) {
  return FormatTime(made, kCheckpointPattern) + (attempt == 0 ? "" : "-" + std::to_string(attempt));
}

std::optional<FileTime> TrashCheckpointTime(std::string_view name) {
  const std::string digits(name.substr(0, name.find('-')));
  const std::optional<FileTime> time = ParseTime(digits, kCheckpointPattern);
  return time ? time : ParseTime(digits, kOldCheckpointPattern);
}

}  // namespace weft
