#include "daemon/monitor/bean_pattern.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fnmatch.h>

#include <algorithm>

namespace weft::monitor {
namespace {

bool MatchesWildcards(const std::string& pattern, const std::string& text) {
  const std::string without_classes = absl::StrReplaceAll(pattern, {{"[", "[[]"}});
  return fnmatch(without_classes.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace

Result<BeanPattern> BeanPattern::Parse(std::string_view text) {
  if (text.empty()) text = "*:*";
  Error malformed =
      Fail(Code::kInvalidArgument, "\"{}\" is not of the form DOMAIN:KEY=VALUE,...", text);
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return malformed;
  BeanPattern pattern;
  pattern.domain_ = text.substr(0, colon);
  const std::vector<std::string> properties =
      absl::StrSplit(std::string(text.substr(colon + 1)), ',');
  for (const std::string& property : properties) {
    if (property == "*") {
      pattern.admits_more_ = true;
      continue;
    }
    const std::vector<std::string> sides = absl::StrSplit(property, '=');
    if (sides.size() != 2 || sides[0].empty() ||
        !pattern.properties_.emplace(sides[0], sides[1]).second) {
      return malformed;
    }
  }
  return pattern;
}

bool BeanPattern::Matches(std::string_view name) const {
  const Result<BeanPattern> bean = Parse(name);
  INVARIANT(bean, "a bean is named {}", name);
  if (!MatchesWildcards(domain_, bean->domain_)) return false;
  if (!admits_more_ && properties_.size() != bean->properties_.size()) return false;
  return std::ranges::all_of(properties_, [&](const auto& wanted) {
    const auto found = bean->properties_.find(wanted.first);
    return found != bean->properties_.end() && MatchesWildcards(wanted.second, found->second);
  });
}

}  // namespace weft::monitor
