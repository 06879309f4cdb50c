#include "cli/shell/options.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

namespace weft::cli {

std::vector<std::string_view> Words(std::string_view list) {
  std::vector<std::string_view> words;
  for (const auto word :
       absl::StrSplit(absl::string_view(list.data(), list.size()), ' ', absl::SkipEmpty())) {
    words.emplace_back(word.data(), word.size());
  }
  return words;
}

bool IsAmong(std::string_view word, std::string_view list) {
  return std::ranges::count(Words(list), word) > 0;
}

Result<Options> Options::Parse(const Syntax& syntax, Arguments arguments) {
  Options options;
  auto next = arguments.begin();
  while (next != arguments.end() && next->starts_with('-') && *next != "-") {
    const std::string& option = *next++;
    if (option == "--") break;
    if (IsAmong(option, syntax.flags)) {
      options.values_.emplace(option, "");
    } else if (IsAmong(option, syntax.valued)) {
      if (next == arguments.end() || (next->empty() && !IsAmong(option, syntax.may_be_empty))) {
        return Fail(Code::kInvalidArgument, "Option {} needs a value", option);
      }
      if (!options.values_.emplace(option, *next++).second) {
        return Fail(Code::kInvalidArgument, "Option {} is given twice", option);
      }
    } else if (IsAmong(option, syntax.unsupported)) {
      return Fail(Code::kUnsupported, "Weft does not support option {}", option);
    } else if (IsAmong(option, syntax.maybe_valued)) {
      const bool given =
          std::cmp_greater(arguments.end() - next, syntax.min_operands) && !next->starts_with('-');
      options.values_.insert_or_assign(option, given ? *next++ : "");
    } else if (const std::string head = option.substr(0, 2); IsAmong(head, syntax.joined)) {
      options.values_.insert_or_assign(head, option.substr(head.size()));
    } else if (syntax.dashed_operands) {
      options.operands_.push_back(option);
    } else {
      return Fail(Code::kInvalidArgument, "Illegal option {}", option);
    }
  }
  options.operands_.insert(options.operands_.end(), next, arguments.end());
  RETURN_IF_ERROR(options.CheckComplete(syntax));
  return options;
}

Result<void> Options::CheckComplete(const Syntax& syntax) const {
  for (const std::string_view option : Words(syntax.required)) {
    if (!Has(option)) return Fail(Code::kInvalidArgument, "Option {} is required", option);
  }
  if (operands_.size() < syntax.min_operands) {
    return Fail(Code::kInvalidArgument, "Not enough arguments: expected {} but got {}",
                syntax.min_operands, operands_.size());
  }
  if (operands_.size() > syntax.max_operands) {
    return Fail(Code::kInvalidArgument, "Too many arguments: expected {} but got {}",
                syntax.max_operands, operands_.size());
  }
  // An unset shell variable must not come to mean the home directory.
  if (std::ranges::any_of(operands_, &std::string::empty)) {
    return Fail(Code::kInvalidArgument, "An argument is an empty string");
  }
  return {};
}

std::string Options::Value(std::string_view option) const {
  const auto found = values_.find(option);
  return found == values_.end() ? std::string() : found->second;
}

}  // namespace weft::cli
