#include "support/power/file_layer.h"

#include <cerrno>
#include <filesystem>

#include "support/temp_dir.h"
#include "unit/journal/files.h"

namespace weft::test::power {
namespace {

using Tree = std::map<std::string, std::string>;

class FileLayerTest : public testing::Test {
 protected:
  FileLayerTest() { SetContents(root_ / "old", "before"); }

  Tree AfterCut(std::uint64_t tear = 0) {
    const TempDir copy;
    layer_->Image().Restore(copy.path(), tear);
    Tree tree;
    for (const std::string& name : Must(disk_.List(copy.path()))) {
      tree[name] = weft::test::Contents(copy / name);
    }
    return tree;
  }

  void Watch(const Fault& fault = {}) { layer_.emplace(root_.path(), FileLayer::Options{fault}); }
  Result<void> Sync(const std::string& name) {
    return Must(disk_.Open(root_ / name, OpenMode::kRead))->Sync();
  }

  Disk& disk_ = LocalDisk();
  TempDir root_;
  std::optional<FileLayer> layer_;
};

TEST_F(FileLayerTest, BytesAndNamesEachNeedTheirOwnSync) {
  Watch();
  SetContents(root_ / "old", "cut");
  SetContents(root_ / "new", "fresh");
  ASSERT_OK(Sync("new"));
  EXPECT_EQ(AfterCut(), (Tree{{"old", "before"}}));
  ASSERT_OK(disk_.Rename(root_ / "old", root_ / "moved"));
  ASSERT_OK(disk_.SyncDirectory(root_.path()));
  ASSERT_OK(disk_.Remove(root_ / "new"));
  EXPECT_EQ(AfterCut(), (Tree{{"moved", "before"}, {"new", "fresh"}}));
  ASSERT_OK(Sync("moved"));
  ASSERT_OK(disk_.SyncDirectory(root_.path()));
  EXPECT_EQ(AfterCut(), (Tree{{"moved", "cut"}}));
}

TEST_F(FileLayerTest, ATearKeepsSectorsInAnyOrderAndARenameWhole) {
  Watch();
  SetContents(root_ / "old", std::string(1024, 'x'));
  ASSERT_OK(disk_.Rename(root_ / "old", root_ / "moved"));
  std::set<Tree> outcomes;
  for (std::uint64_t tear = 1; tear <= 200; ++tear) outcomes.insert(AfterCut(tear));
  EXPECT_THAT(outcomes, testing::Each(testing::SizeIs(1)));
  const std::string second_sector = "before" + std::string(506, '\0') + std::string(512, 'x');
  EXPECT_THAT(outcomes, testing::IsSupersetOf({Tree{{"moved", "before"}},
                                               Tree{{"old", std::string(1024, 'x')}},
                                               Tree{{"moved", second_sector}}}));
}

TEST_F(FileLayerTest, WhatAFailedSyncLostMustBeWrittenAgain) {
  Watch({.error = EIO});
  SetContents(root_ / "old", "change");
  EXPECT_FAILS(Sync("old"), Code::kIo, "Input/output error");
  ASSERT_OK(Sync("old"));
  EXPECT_EQ(AfterCut(), (Tree{{"old", "before"}}));
  SetContents(root_ / "old", "change");
  ASSERT_OK(Sync("old"));
  EXPECT_EQ(AfterCut(), (Tree{{"old", "change"}}));
}

}  // namespace
}  // namespace weft::test::power
