#include "cli/shell/options.h"

#include "support/results.h"

namespace weft::cli {
namespace {

Result<Options> ParseWords(const std::vector<std::string>& words) {
  return Options::Parse({.flags = "-f -r",
                         .valued = "-path",
                         .unsupported = "-l",
                         .min_operands = 1,
                         .max_operands = 2},
                        words);
}

TEST(Options, EndAtTheFirstOperand) {
  ASSERT_OK_AND_ASSIGN(const Options options, ParseWords({"-f", "-path", "/a", "-", "-r"}));
  EXPECT_TRUE(options.Has("-f"));
  EXPECT_FALSE(options.Has("-r"));
  EXPECT_EQ(options.Value("-path"), "/a");
  EXPECT_TRUE(std::ranges::equal(options.operands(), std::vector{"-", "-r"}));
}

TEST(Options, TwoDashesMakeTheRestOperands) {
  ASSERT_OK_AND_ASSIGN(const Options options, ParseWords({"--", "-f"}));
  EXPECT_FALSE(options.Has("-f"));
  EXPECT_TRUE(std::ranges::equal(options.operands(), std::vector{"-f"}));
}

TEST(Options, MistakesAreNamed) {
  constexpr Code kInvalid = Code::kInvalidArgument;
  EXPECT_FAILS(ParseWords({"-rf", "a"}), kInvalid, "Illegal option -rf");
  EXPECT_FAILS(ParseWords({"-l", "a"}), Code::kUnsupported, "does not support option -l");
  EXPECT_FAILS(ParseWords({"-path"}), kInvalid, "-path needs a value");
  EXPECT_FAILS(ParseWords({"-path", "", "a"}), kInvalid, "-path needs a value");
  EXPECT_FAILS(ParseWords({"-path", "a", "-path", "b", "c"}), kInvalid, "given twice");
  EXPECT_FAILS(ParseWords({"-f"}), kInvalid, "Not enough arguments: expected 1 but got 0");
  EXPECT_FAILS(ParseWords({"a", "b", "c"}), kInvalid, "Too many arguments: expected 2 but got 3");
  EXPECT_FAILS(ParseWords({"a", ""}), kInvalid, "empty string");
  EXPECT_FAILS(Options::Parse({.valued = "-p", .required = "-p"}, {}), kInvalid, "-p is required");
}

}  // namespace
}  // namespace weft::cli
