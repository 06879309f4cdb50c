#include <algorithm>

#include "cli/dfs/operands.h"
#include "cli/dfs/subcommands.h"
#include "cli/files/glob.h"

namespace weft::cli {
namespace {

/// A test of the name, or else a print that ends with `terminator`.
struct FindTerm {
  std::optional<NamePattern> pattern{};
  char terminator = '\n';
};

/// The only operator is "and", so parentheses change nothing.
Result<std::vector<FindTerm>> ParseFindExpression(Arguments words) {
  std::vector<FindTerm> terms;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-name" || *word == "-iname") {
      const bool any_case = *word == "-iname";
      if (++word == words.end()) {
        return Fail(Code::kInvalidArgument, "{} needs a pattern", words.back());
      }
      ASSIGN_OR_RETURN(NamePattern pattern, NamePattern::Parse(*word, any_case));
      terms.push_back({.pattern = std::move(pattern)});
    } else if (*word == "-print" || *word == "-print0") {
      terms.push_back({.terminator = *word == "-print" ? '\n' : '\0'});
    } else if (!IsAmong(*word, "-a -and ( )")) {
      return Fail(Code::kInvalidArgument, "Unexpected argument: {}", *word);
    }
  }
  if (std::ranges::all_of(terms, [](const FindTerm& term) { return term.pattern.has_value(); })) {
    terms.emplace_back();
  }
  return terms;
}

Result<void> RunFind(Shell& shell, const Options& options) {
  const Arguments words = options.operands();
  const auto expression =
      std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
  ASSIGN_OR_RETURN(const auto terms, ParseFindExpression({expression, words.end()}));
  ForEachInTrees(shell, ExpandOperands(shell, {words.begin(), expression}), Descent::kWhileRead,
                 [&](const Item& item) -> Result<void> {
                   for (const FindTerm& term : terms) {
                     if (!term.pattern) {
                       Print(item.entry.shown + term.terminator);
                     } else if (!term.pattern->Matches(BaseName(item.entry.path))) {
                       break;
                     }
                   }
                   return {};
                 });
  return {};
}

}  // namespace

const Subcommand kFind = {
    .name = "-find",
    .synopsis = "<path> ... <expression> ...",
    .help =
        "Goes through all that the paths hold, by default your home directory. For each entry it\n"
        "works through the expression until a test fails, and prints the path if none does.\n"
        "-name    The name must match the pattern that follows.\n"
        "-iname   The same, in upper or lower case.\n"
        "-print   Print the path and a line break here, in place of at the end.\n"
        "-print0  The same with a NUL, for xargs -0.\n"
        "-a       May stand between any two of those, as may -and.",
    .examples = "hdfs dfs -find /logs -name '*.gz'\nhdfs dfs -find / -iname 'core*' -print0",
    .syntax = {.flags = "-L -H", .dashed_operands = true, .min_operands = 1},
    .run = RunFind,
};

}  // namespace weft::cli
