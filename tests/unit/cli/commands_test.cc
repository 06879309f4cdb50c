#include "cli/commands.h"

#include <algorithm>

#include "cli/help/help.h"
#include "support/results.h"

namespace weft::cli {
namespace {

// What follows the word `hdfs` in an example, as a shell would split it.
std::vector<std::string> WordsAfterHdfs(const std::string& example) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : example.substr(example.find("hdfs ") + 5)) {
    if (quote == 0 && std::string_view("|>&;)#").find(c) != std::string_view::npos) break;
    if (c == quote || (quote == 0 && (c == '\'' || c == '"'))) {
      quote = quote == 0 ? c : '\0';
    } else if (c == ' ' && quote == 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

TEST(CommandTable, EverySubcommandHasExamplesThatItAccepts) {
  for (const Command& command : Commands()) {
    if (command.tool == nullptr) continue;
    for (const Subcommand* subcommand : command.tool->subcommands) {
      EXPECT_NE(subcommand->examples, "") << subcommand->name;
      for (const std::string& example : LinesOf(subcommand->examples)) {
        SCOPED_TRACE(example);
        const Invocation invocation = test::Must(Invocation::Parse(WordsAfterHdfs(example)));
        EXPECT_EQ(invocation.command, command.name());
        const std::string& name = invocation.arguments.at(0);
        const Subcommand* shown = FindSubcommand(*command.tool, name[0] == '-' ? name : "-" + name);
        ASSERT_NE(shown, nullptr);
        const Arguments rest = Arguments(invocation.arguments).subspan(1);
        EXPECT_OK(command.tool->options_anywhere
                      ? Options::Parse(shown->syntax, WithOptionsFirst(shown->syntax, rest))
                      : Options::Parse(shown->syntax, rest));
      }
    }
  }
}

TEST(CommandTable, EveryOtherCommandHasExamplesThatItAccepts) {
  for (const Command& command : Commands()) {
    if (command.page == nullptr) continue;
    EXPECT_NE(command.page->examples, "") << command.name();
    const Syntax& syntax = command.page->syntax;
    for (const std::string& example : LinesOf(command.page->examples)) {
      SCOPED_TRACE(example);
      const Invocation invocation = test::Must(Invocation::Parse(WordsAfterHdfs(example)));
      EXPECT_EQ(invocation.command, command.name());
      // The rest read their own command lines.
      if (syntax.max_operands != SIZE_MAX) {
        EXPECT_OK(Options::Parse(syntax, invocation.arguments));
      }
    }
  }
}

TEST(CommandTable, HelpComesApartIntoProseAndOptions) {
  const HelpParts parts =
      HelpParts::Of({.name = "-x", .help = "One\ntwo.\n-a <n>   First\n   more.\n-b  Second."});
  EXPECT_EQ(parts.prose, "One two.");
  ASSERT_EQ(parts.options.size(), 2);
  EXPECT_EQ(parts.options[0].term, "-a <n>");
  EXPECT_EQ(parts.options[0].meaning, "First more.");
}

TEST(CommandTable, OptionsMayFollowOperands) {
  const Syntax syntax = {.flags = "-f", .valued = "-v"};
  const std::vector<std::string> words = {"a", "-v", "1", "b", "-f"};
  EXPECT_THAT(WithOptionsFirst(syntax, words), testing::ElementsAre("-v", "1", "-f", "a", "b"));
  EXPECT_FAILS(Options::Parse(syntax, WithOptionsFirst(syntax, Arguments(words).first(2))),
               Code::kInvalidArgument, "-v needs a value");
}

}  // namespace
}  // namespace weft::cli
