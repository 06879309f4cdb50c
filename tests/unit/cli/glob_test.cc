#include "cli/files/glob.h"

#include "local_tree.h"

namespace weft::cli {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Globbing : public LocalTree {
 protected:
  Globbing() {
    for (const char* name : {"a1", "a2", "b1", ".hidden", "é1", "d/x", "d/y", "e/x", "e/f/x", "s/*",
                             "s/a,b", "s/{c}", "s/[d]"}) {
      Put(name);
    }
  }

  Result<std::vector<Entry>> Try(std::string_view pattern) const {
    return Glob(store, root.path(), pattern);
  }

  std::vector<std::string> Matches(std::string_view pattern) const {
    std::vector<std::string> shown;
    for (const Entry& entry : test::Must(Try(pattern))) shown.push_back(entry.shown);
    return shown;
  }
};

TEST_F(Globbing, WildcardsMatchWithinOneName) {
  EXPECT_THAT(Matches("a*"), ElementsAre("a1", "a2"));
  EXPECT_THAT(Matches("*n"), ElementsAre(".hidden"));
  EXPECT_THAT(Matches("*/x"), ElementsAre("d/x", "e/x"));
  EXPECT_THAT(Matches("*/*/x"), ElementsAre("e/f/x"));
  EXPECT_THAT(Matches("z*"), IsEmpty());
}

TEST_F(Globbing, AQuestionMarkOrClassIsOneCharacterOfAnyWidth) {
  EXPECT_THAT(Matches("?1"), ElementsAre("a1", "b1", "é1"));
  EXPECT_THAT(Matches("[a-b]1"), ElementsAre("a1", "b1"));
  EXPECT_THAT(Matches("[^a]1"), ElementsAre("b1", "é1"));
  EXPECT_THAT(Matches("[!é]1"), ElementsAre("a1", "b1"));
}

TEST_F(Globbing, GroupsNestAndMaySpanDirectories) {
  EXPECT_THAT(Matches("{b1,a{2,3}}"), ElementsAre("a2", "b1"));
  EXPECT_THAT(Matches("{e/f,d,missing}/x"), ElementsAre("d/x", "e/f/x"));
  EXPECT_THAT(Matches("{d,e}/{x,f/x}"), ElementsAre("d/x", "e/f/x", "e/x"));
  EXPECT_THAT(Matches("{d/x,d/*}"), ElementsAre("d/x", "d/y"));
}

TEST_F(Globbing, AnEmptyAlternativeIsNotTheDirectoryItself) {
  EXPECT_THAT(Matches("d/{,x}"), ElementsAre("d/x"));
}

TEST_F(Globbing, ABackslashTakesTheNextCharacterLiterally) {
  EXPECT_THAT(Matches(R"(s/\*)"), ElementsAre("s/*"));
  EXPECT_THAT(Matches(R"(s/{a\,b,\{c\}})"), ElementsAre("s/a,b", "s/{c}"));
  EXPECT_THAT(Matches(R"(?/\[d])"), ElementsAre("s/[d]"));
  EXPECT_THAT(Matches("s/[{]*"), ElementsAre("s/{c}"));
}

TEST_F(Globbing, MatchesAreShownInTheFormOfThePattern) {
  EXPECT_THAT(Matches(root / "d/./../b*"), ElementsAre(root / "b1"));
  const auto matches = test::Must(Glob(store, root / "d", "../b*"));
  ASSERT_EQ(matches.size(), 1);
  EXPECT_EQ(matches[0].shown, "../b1");
}

TEST_F(Globbing, APlainNameYieldsAnEntryEvenIfItIsMissing) {
  const auto matches = test::Must(Try("new/"));
  ASSERT_EQ(matches.size(), 1);
  EXPECT_EQ(matches[0].shown, "new/");
  EXPECT_FALSE(matches[0].exists);
}

TEST_F(Globbing, ADirectoryThatGoesMeanwhileHidesNoOtherMatch) {
  const RelistingStore changing([&](const Entry& directory) {
    if (BaseName(directory.path) == "d") std::filesystem::remove_all(directory.path);
    return store.Children(directory);
  });
  EXPECT_THAT(test::Must(Glob(changing, root.path(), "*/[x]")),
              ElementsAre(testing::Field(&Entry::shown, "e/x")));
}

TEST_F(Globbing, MalformedPatternsAreRefused) {
  EXPECT_FAILS(Try("a[1"), Code::kInvalidPath, "`a[1': a [ is not closed");
  EXPECT_FAILS(Try("{a,{b}"), Code::kInvalidPath, "a { is not closed");
  EXPECT_FAILS(Try("a\\"), Code::kInvalidPath, "ends with a \\");
  std::string explosive;
  for (int i = 0; i < 40; ++i) explosive += "{a,b}";
  EXPECT_FAILS(Try(explosive), Code::kInvalidPath, "More than 100000 alternatives");
}

}  // namespace
}  // namespace weft::cli
