#include "cli/files/copy.h"

#include <sys/stat.h>

#include "common/disk.h"
#include "local_tree.h"

namespace weft::cli {
namespace {

/// Gives one full buffer, then whatever `second_read` returns.
class TwoStepSource final : public Source {
 public:
  explicit TwoStepSource(std::function<Result<std::size_t>()> second_read)
      : second_read_(std::move(second_read)) {}

  Result<std::size_t> Read(MutableBytes into) override {
    if (std::exchange(started_, true)) return second_read_();
    std::ranges::fill(into, 'x');
    return into.size();
  }
  std::size_t preferred_bytes() const override { return 1; }

 private:
  std::function<Result<std::size_t>()> second_read_;
  bool started_ = false;
};

class Copying : public LocalTree {
 protected:
  Result<void> Copy(std::string_view source, std::string_view destination) {
    return copier.Copy(store, At(source), At(destination));
  }
  std::string Contents(std::string_view name) const {
    return test::Must(ReadWholeFile(LocalDisk(), root / name));
  }
  std::vector<std::string> Names(std::string_view directory) const {
    return test::Must(LocalDisk().List(root / directory));
  }

  Config config;
  Shell shell{config, "copy", 1};
  Copier copier{shell, store, {.overwrite = true}};
};

TEST_F(Copying, EveryLengthAroundTheBufferArrivesWhole) {
  for (const std::size_t length : {0, 1, 4095, 4096, 4097, 8192}) {
    Put("from", std::string(length, 'x'));
    ASSERT_OK(Copy("from", "to"));
    EXPECT_EQ(Contents("to"), Contents("from"));
  }
}

TEST_F(Copying, AFailedReadLeavesTheOldFileAndNothingElse) {
  Put("out/file", "old");
  TwoStepSource source([] { return Error(Code::kBlockMissing, "gone"); });
  EXPECT_FAILS(copier.CopyStream(source, At("out/file")), Code::kBlockMissing, "gone");
  EXPECT_EQ(Contents("out/file"), "old");
  EXPECT_THAT(Names("out"), testing::ElementsAre("file"));
}

TEST_F(Copying, AFileThatAppearsMeanwhileIsKept) {
  TwoStepSource source([&] {
    Put("file", "theirs");
    return std::size_t{0};
  });
  EXPECT_FAILS(copier.CopyStream(source, At("file")), Code::kAlreadyExists, "File exists");
  EXPECT_EQ(Contents("file"), "theirs");
}

TEST_F(Copying, ReplacingKeepsALinkAndAPrivateMode) {
  Put("from", "new");
  std::filesystem::permissions(Put("private", "old"), std::filesystem::perms(0600));
  std::filesystem::create_symlink("private", root / "link");
  ASSERT_OK(Copy("from", "link"));
  EXPECT_EQ(Contents("private"), "new");
  EXPECT_EQ(At("private").status.mode, 0600);
}

TEST_F(Copying, APipeIsNotReplacedByAFile) {
  Put("from");
  ASSERT_EQ(::mkfifo((root / "pipe").c_str(), 0600), 0);
  EXPECT_FAILS(Copy("from", "pipe"), Code::kInvalidArgument, "Not a regular file");
}

TEST_F(Copying, TheLongestNameFits) {
  Put("from", "bytes");
  const std::string name(255, 'n');
  ASSERT_OK(Copy("from", name));
  EXPECT_EQ(Contents(name), "bytes");
}

TEST_F(Copying, WhatCannotBeCopiedFailsAloneAndFailsTheRun) {
  Put("tree/z", "last");
  ASSERT_EQ(::mkfifo((root / "tree/pipe").c_str(), 0600), 0);
  std::filesystem::create_symlink("nowhere", root / "tree/dangling");
  std::filesystem::create_symlink("self", root / "tree/self");
  std::filesystem::create_symlink(".", root / "tree/loop");
  ASSERT_OK(Copy("tree", "copy"));
  EXPECT_THAT(Names("copy"), testing::ElementsAre("z"));
  EXPECT_EQ(shell.exit_code(), 1);
}

TEST_F(Copying, DotDotDoesNotLeadOutOfTheDestination) {
  Put("tree/sub/file");
  std::filesystem::create_directories(root / "out/in");
  ASSERT_OK(Copy("tree/sub/..", "out/in"));
  EXPECT_THAT(Names("out"), testing::ElementsAre("in"));
  EXPECT_THAT(Names("out/in"), testing::ElementsAre("sub"));
}

TEST_F(Copying, TheDestinationMustSuitTheSources) {
  Put("file");
  EXPECT_OK(CheckDestination(store, At("new"), 1, false));
  EXPECT_OK(CheckDestination(store, At("file"), 1, true));
  EXPECT_FAILS(CheckDestination(store, At("file"), 1, false), Code::kAlreadyExists, "File exists");
  EXPECT_FAILS(CheckDestination(store, At("file"), 2, true), Code::kNotDirectory, "not a dir");
  EXPECT_FAILS(CheckDestination(store, At("new"), 2, true), Code::kNotFound, "No such file");
  EXPECT_FAILS(CheckDestination(store, At("new/"), 1, true), Code::kNotFound, "No such file");
  EXPECT_FAILS(CheckDestination(store, At("no/new"), 1, true), Code::kNotFound, "No such file");
}

TEST(LocalPath, OnlyAFileUriIsMoreThanAName) {
  EXPECT_EQ(test::Must(LocalPath("file:///a b")), "/a b");
  EXPECT_EQ(test::Must(LocalPath("notes:50%25.txt")), "notes:50%25.txt");
  EXPECT_FAILS(LocalPath("hdfs://host/a"), Code::kInvalidPath, "Expected a local path");
}

}  // namespace
}  // namespace weft::cli
