#include "namenode/store/directory_memo.h"

#include <gtest/gtest.h>

#include "common/bytes.h"
#include "support/results.h"

namespace weft::namenode {
namespace {

class DirectoryMemoTest : public testing::Test {
 protected:
  // Gives `fresh`, unless an answer is remembered.
  std::string Ask(std::uint64_t version, std::uint64_t directory, std::string fresh,
                  std::string_view question = "") {
    return test::Must(memo_.Remember(version, InodeId(directory), question,
                                     [&]() -> Result<std::string> { return fresh; }));
  }

  DirectoryMemo memo_{kMiB};
};

TEST_F(DirectoryMemoTest, KeepsAnAnswerUntilItsDirectoryChanges) {
  EXPECT_EQ(Ask(1, 7, "first"), "first");
  EXPECT_EQ(Ask(1, 7, "another", "question"), "another");
  EXPECT_EQ(Ask(1, 8, "elsewhere"), "elsewhere");
  memo_.NoteChange(2, InodeId(8));
  EXPECT_EQ(Ask(2, 7, "unused"), "first");
  memo_.NoteChange(3, InodeId(7));
  EXPECT_EQ(Ask(3, 7, "second"), "second");
  memo_.NoteChangeToAll(4);
  EXPECT_EQ(Ask(4, 7, "third"), "third");
}

TEST_F(DirectoryMemoTest, AnOlderReaderNeitherGetsNorSpoilsANewerAnswer) {
  memo_.NoteChange(2, InodeId(7));
  EXPECT_EQ(Ask(1, 7, "old"), "old");
  EXPECT_EQ(Ask(2, 7, "new"), "new");
  EXPECT_EQ(Ask(1, 7, "old"), "old");
}

TEST_F(DirectoryMemoTest, ForgetsRatherThanGrow) {
  Ask(1, 7, "first");
  for (int i = 0; i < 4000; ++i) Ask(1, 8, std::string(kKiB, 'x'), std::to_string(i));
  EXPECT_EQ(Ask(1, 7, "again"), "again");
}

}  // namespace
}  // namespace weft::namenode
