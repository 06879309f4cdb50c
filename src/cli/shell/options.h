#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "common/result.h"

namespace weft::cli {

/// What may follow a subcommand. Each list holds options, dash included, separated by spaces.
struct Syntax {
  std::string_view flags{};
  std::string_view valued{};
  /// The valued options that must be given.
  std::string_view required{};
  /// Hadoop's options that Weft lacks.
  std::string_view unsupported{};
  /// Options that take the next word as their value, unless it is an option or the last operand.
  std::string_view maybe_valued{};
  /// Options whose value, if any, is the rest of their word.
  std::string_view joined{};
  /// Whether a word with a dash that is no option counts as an operand, as the mode `-w` does.
  bool dashed_operands = false;
  /// The valued options whose value may be the empty string.
  std::string_view may_be_empty{};
  /// Whether options may follow operands, as they may in all of some tools.
  bool options_anywhere = false;
  std::size_t min_operands = 0;
  std::size_t max_operands = SIZE_MAX;
};

/// A subcommand's words, read as Hadoop reads them: options, each a word of its own, come first,
/// and end at `--` or the first operand.
class Options {
 public:
  static Result<Options> Parse(const Syntax& syntax, Arguments arguments);

  bool Has(std::string_view option) const { return values_.contains(option); }
  /// Empty for an option that was not given.
  std::string Value(std::string_view option) const;
  Arguments operands() const { return operands_; }

 private:
  Result<void> CheckComplete(const Syntax& syntax) const;

  std::map<std::string, std::string, std::less<>> values_;
  std::vector<std::string> operands_;
};

/// The words of a list that is separated by spaces.
std::vector<std::string_view> Words(std::string_view list);
bool IsAmong(std::string_view word, std::string_view list);

}  // namespace weft::cli
