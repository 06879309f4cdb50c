#include "cli/files/copy.h"

#include <sys/stat.h>

#include "cli/files/destination.h"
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
  Item ItemAt(std::string_view name) const { return {std::make_shared<LocalStore>(), At(name)}; }
  /// Returns what it reported.
  std::string Copy(const std::vector<std::string>& names, std::string_view destination) {
    std::vector<Item> sources;
    sources.reserve(names.size());
    for (const std::string& name : names) sources.push_back(ItemAt(name));
    testing::internal::CaptureStderr();
    CopyAll(shell, sources, ItemAt(destination), options);
    return testing::internal::GetCapturedStderr();
  }
  std::string Contents(std::string_view name) const {
    return test::Must(ReadWholeFile(LocalDisk(), root / name));
  }
  std::vector<std::string> Names(std::string_view directory) const {
    return test::Must(LocalDisk().List(root / directory));
  }

  Config config;
  Shell shell{config, "copy", 1};
  CopyOptions options{.sink = {.overwrite = true}};
};

TEST_F(Copying, EveryLengthAroundTheBufferArrivesWhole) {
  for (const std::size_t length : {0, 1, 4095, 4096, 4097, 8192}) {
    Put("from", std::string(length, 'x'));
    ASSERT_EQ(Copy({"from"}, "to"), "");
    EXPECT_EQ(Contents("to"), Contents("from"));
  }
}

TEST_F(Copying, AFailedReadLeavesTheOldFileAndNothingElse) {
  Put("out/file", "old");
  TwoStepSource source([] { return Error(Code::kBlockMissing, "gone"); });
  EXPECT_FAILS(CopyStream(source, ItemAt("out/file"), options), Code::kBlockMissing, "gone");
  EXPECT_EQ(Contents("out/file"), "old");
  EXPECT_THAT(Names("out"), testing::ElementsAre("file"));
}

TEST_F(Copying, AFileThatAppearsMeanwhileIsKept) {
  TwoStepSource source([&] {
    Put("file", "theirs");
    return std::size_t{0};
  });
  EXPECT_FAILS(CopyStream(source, ItemAt("file"), options), Code::kAlreadyExists, "File exists");
  EXPECT_EQ(Contents("file"), "theirs");
}

TEST_F(Copying, ReplacingKeepsALinkAndAPrivateMode) {
  Put("from", "new");
  std::filesystem::permissions(Put("private", "old"), std::filesystem::perms(0600));
  std::filesystem::create_symlink("private", root / "link");
  ASSERT_EQ(Copy({"from"}, "link"), "");
  EXPECT_EQ(Contents("private"), "new");
  EXPECT_EQ(At("private").status.mode, 0600);
}

TEST_F(Copying, APipeIsNotReplacedByAFile) {
  Put("from");
  ASSERT_EQ(::mkfifo((root / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(Copy({"from"}, "pipe"), testing::HasSubstr("Not a regular file"));
}

TEST_F(Copying, TheLongestNameFits) {
  Put("from", "bytes");
  const std::string name(255, 'n');
  ASSERT_EQ(Copy({"from"}, name), "");
  EXPECT_EQ(Contents(name), "bytes");
}

TEST_F(Copying, WhatCannotBeCopiedFailsAloneAndFailsTheRun) {
  Put("tree/z", "last");
  ASSERT_EQ(::mkfifo((root / "tree/pipe").c_str(), 0600), 0);
  std::filesystem::create_symlink("nowhere", root / "tree/dangling");
  std::filesystem::create_symlink("self", root / "tree/self");
  std::filesystem::create_symlink(".", root / "tree/loop");
  const std::string reported = Copy({"tree"}, "copy");
  EXPECT_THAT(reported, testing::MatchesRegex(".*dangling.*loop.*pipe.*self.*"));
  EXPECT_THAT(Names("copy"), testing::ElementsAre("z"));
  EXPECT_EQ(shell.exit_code(), 1);
}

TEST_F(Copying, DotsStandForTheDirectorysOwnName) {
  Put("tree/sub/file");
  std::filesystem::create_directories(root / "out/in");
  ASSERT_EQ(Copy({"tree/sub/..", "tree/sub/./"}, "out/in"), "");
  EXPECT_THAT(Names("out"), testing::ElementsAre("in"));
  EXPECT_THAT(Names("out/in"), testing::UnorderedElementsAre("tree", "sub"));
}

TEST_F(Copying, AServersNamesDoNotLeadOutOfTheDestination) {
  Put("tree/file");
  Put("out/tree/kept");
  const auto server = std::make_shared<RelistingStore>([&](const Entry& directory) {
    std::vector<Entry> children;
    if (directory.path != At("tree").path) return std::vector{At("tree/file")};
    for (const std::string& name : {std::string(".."), std::string("..\0", 3)}) {
      Entry& child = children.emplace_back(directory);
      child.shown = child.path = JoinPath(directory.path, name);
      child.status.inode_id = 0;
    }
    return children;
  });
  const Item source{server, At("tree")};
  testing::internal::CaptureStderr();
  CopyAll(shell, {&source, 1}, ItemAt("out"), options);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex(".*cannot have this name.*cannot have this name.*"));
  EXPECT_THAT(Names("out"), testing::ElementsAre("tree"));
}

TEST_F(Copying, OfManySourcesWithOneNameTheLastWins) {
  std::vector<std::string> sources;
  for (int i = 0; i < 50; ++i) {
    sources.push_back(fmt::format("{}/file", i));
    Put(sources.back(), i < 49 ? std::string(100'000, 'x') : "last");
  }
  Put("out/other");
  ASSERT_EQ(Copy(sources, "out"), "");
  EXPECT_EQ(Contents("out/file"), "last");
}

TEST_F(Copying, ADirectoryIsNotCopiedIntoItself) {
  Put("tree/sub/file");
  EXPECT_THAT(Copy({"tree"}, "tree/sub"), testing::HasSubstr("is a subdirectory of itself"));
  EXPECT_THAT(Copy({"tree/sub"}, "tree"), testing::HasSubstr("are identical"));
  std::filesystem::create_symlink("tree/sub", root / "link");
  EXPECT_THAT(Copy({"tree"}, "link"), testing::HasSubstr("is a subdirectory of itself"));
  EXPECT_THAT(Names("tree/sub"), testing::ElementsAre("file"));
}

TEST_F(Copying, AMoveRemovesOnlyWhatItCopiedAndNothingBehindALink) {
  options.move = true;
  Put("elsewhere/kept", "kept");
  Put("tree/a", "a");
  ASSERT_EQ(::mkfifo((root / "tree/blocked").c_str(), 0600), 0);
  Put("out/other");
  std::filesystem::create_symlink("../elsewhere", root / "tree/link");
  std::filesystem::create_symlink("a", root / "tree/z");
  EXPECT_THAT(Copy({"tree"}, "out"), testing::HasSubstr("blocked': Not a regular file"));
  EXPECT_THAT(Names("tree"), testing::ElementsAre("blocked"));
  EXPECT_EQ(Contents("elsewhere/kept"), "kept");
  EXPECT_EQ(Contents("out/tree/link/kept") + Contents("out/tree/z"), "kepta");
}

TEST_F(Copying, AMoveOfALinkTypedAsADirectoryRemovesOnlyTheLink) {
  options.move = true;
  Put("tree/kept", "kept");
  std::filesystem::create_symlink("tree", root / "link");
  ASSERT_EQ(Copy({"link/."}, "out"), "");
  EXPECT_EQ(Contents("tree/kept") + Contents("out/kept"), "keptkept");
  EXPECT_FALSE(At("link").exists);
}

TEST_F(Copying, AMoveDoesNotMergeDirectories) {
  options.move = true;
  Put("tree/file", "new");
  Put("out/tree/file", "old");
  EXPECT_THAT(Copy({"tree"}, "out"), testing::HasSubstr("out/tree': File exists"));
  EXPECT_EQ(Contents("tree/file") + Contents("out/tree/file"), "newold");
}

TEST_F(Copying, HadoopsChecksumFilesGoWithTheirFilesAndOthersAreCopied) {
  options.move = true;
  const std::string sums("crc\0sums", 8);
  for (const char* name : {"tree/a", "tree/b", "tree/.b.crc"}) Put(name, "data");
  for (const char* name : {"tree/.a.crc", "tree/.orphan.crc"}) Put(name, sums);
  ASSERT_EQ(Copy({"tree"}, "out"), "");
  EXPECT_THAT(Names("out"), testing::UnorderedElementsAre("a", "b", ".b.crc", ".orphan.crc"));
  EXPECT_FALSE(At("tree").exists);
}

TEST_F(Copying, AnOldChecksumFileIsRemovedButNotOneThatIsCopied) {
  const std::string sums("crc\0sums", 8);
  Put("a");
  Put("b", std::string(kMiB, 'b'));
  Put(".b.crc", sums);
  Put("out/.a.crc", sums);
  ASSERT_EQ(Copy({".b.crc", "a", "b"}, "out"), "");
  EXPECT_THAT(Names("out"), testing::UnorderedElementsAre("a", "b", ".b.crc"));
}

TEST_F(Copying, AMoveDoesNotLetOneSourceReplaceAnother) {
  options.move = true;
  Put("a/file", "first");
  Put("b/file", "second");
  Put("out/file", "old");
  EXPECT_THAT(Copy({"a/file", "b/file"}, "out"), testing::HasSubstr("File exists"));
  EXPECT_EQ(Contents("out/file") + Contents("b/file"), "firstsecond");
}

TEST_F(Copying, AFileThatGrewIsNotRemoved) {
  Put("log", "one");
  const Entry before = At("log");
  Put("log", "one two");
  EXPECT_FAILS(RemoveLocalIfUnchanged(before), Code::kIo, "Changed during the copy");
  EXPECT_EQ(Contents("log"), "one two");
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
