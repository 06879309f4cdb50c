#include "daemon/group_overrides.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace weft {
namespace {

std::vector<std::string> SplitTrimmed(const std::string& text, char separator) {
  std::vector<std::string> items = absl::StrSplit(text, separator, absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

}  // namespace

Result<GroupOverrides> ReadGroupOverrides(const Config& config) {
  constexpr std::string_view kKey = "hadoop.user.group.static.mapping.overrides";
  GroupOverrides overrides;
  for (const std::string& mapping : SplitTrimmed(config.GetString(kKey, "dr.who="), ';')) {
    const std::vector<std::string> sides = SplitTrimmed(mapping, '=');
    if (sides.empty() || sides.size() > 2) {
      return Fail(Code::kInvalidArgument, "{} holds '{}', not user=group,group", kKey, mapping);
    }
    overrides[sides[0]] = SplitTrimmed(sides.size() == 2 ? sides[1] : "", ',');
  }
  return overrides;
}

}  // namespace weft
