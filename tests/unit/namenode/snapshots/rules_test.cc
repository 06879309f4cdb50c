// What may be done with snapshots, and by whom.
#include "snapshot_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using SnapshotRules = SnapshotFixture;

TEST_F(SnapshotRules, OnlyASuperuserAllowsThemAndOnlyTheOwnerMakesThem) {
  Must(Mkdirs("/home"));
  Must(Chown("/home", "ann"));
  user_ = "ann";
  EXPECT_FAILS(Allow("/home"), Code::kPermissionDenied, "Superuser");
  EXPECT_FAILS(Snap("s", "/home"), Code::kSnapshot, "not a snapshottable directory: /home");
  EXPECT_FAILS(Snap("s"), Code::kPermissionDenied, "not the owner");
  user_ = "boss";
  Must(Allow("/home"));
  user_ = "ann";
  EXPECT_EQ(Must(Snap("s", "/home")), "/home/.snapshot/s");
  user_ = "bob";
  EXPECT_FAILS(Drop("s", "/home"), Code::kPermissionDenied, "not the owner");
}

TEST_F(SnapshotRules, TheyAreOfDirectoriesAndDoNotNest) {
  Put("/d/e/f");
  EXPECT_FAILS(Allow("/d/e/f"), Code::kIsFile, "/d/e/f");
  EXPECT_FAILS(Allow("/d/e/f/g"), Code::kNotDirectory, "/d/e/f");
  EXPECT_FAILS(Allow("/none"), Code::kNotFound, "Directory does not exist");
  EXPECT_FAILS(Allow("/d/e"), Code::kSnapshot, "the ancestor /d is already");
  EXPECT_FAILS(Allow("/"), Code::kSnapshot, "the subdirectory /d is already");
  Must(Mkdirs("/x/y"));
  Must(Allow("/x/y"));
  EXPECT_FAILS(Rename("/x", "/d/x"), Code::kSnapshot, "nested");
  ASSERT_TRUE(Must(Rename("/x", "/z")));
  EXPECT_FAILS(Allow("/z"), Code::kSnapshot, "/z/y");
  ASSERT_TRUE(Must(Delete("/z")));
  Must(Call("disallowSnapshot", At("/d")));
  ASSERT_OK(Allow("/"));
  EXPECT_EQ(Must(Snap("all", "/")), "/.snapshot/all");
  ASSERT_TRUE(Must(Delete("/d")));
  EXPECT_THAT(List("/.snapshot/all/d/e"), ElementsAre("f"));
}

TEST_F(SnapshotRules, ADirectoryWithSnapshotsStaysWhereItIs) {
  Must(Mkdirs("/x/y"));
  Must(Mkdirs("/empty"));
  Must(Allow("/x/y"));
  Must(Snap("s", "/x/y"));
  const char* why = "/x/y is snapshottable and already has snapshots";
  EXPECT_FAILS(Delete("/x"), Code::kSnapshot, why);
  EXPECT_FAILS(Delete("/x/y", false), Code::kSnapshot, why);
  EXPECT_FAILS(Rename("/x", "/z"), Code::kSnapshot, why);
  EXPECT_FAILS(Rename2("/empty", "/x/y", true), Code::kSnapshot, why);
  EXPECT_FAILS(Call("disallowSnapshot", At("/x/y")), Code::kSnapshot, "has snapshot(s)");
  Must(Drop("s", "/x/y"));
  EXPECT_TRUE(Must(Delete("/x")));
}

TEST_F(SnapshotRules, NothingInOneChanges) {
  Put("/d/f", {10});
  Must(Snap("s"));
  const std::string f = "/d/.snapshot/s/f";
  const auto refused = [](const auto& outcome) {
    EXPECT_FAILS(outcome, Code::kReadOnly, "read-only");
  };
  refused(Delete(f));
  refused(Chmod(f, 0600));
  refused(Rename(f, "/g"));
  refused(Rename("/d/f", "/d/.snapshot/s/g"));
  refused(Create(CreateOf(f, hadoop::CREATE | hadoop::OVERWRITE)));
  refused(Append(f));
  refused(Truncate(f, 0));
  refused(SetReplication(f, 1));
  refused(Tag(f, "x"));
  refused(Mkdirs("/d/.snapshot/new"));
  refused(Delete("/d/.snapshot"));
  refused(SetQuota("/d/.snapshot/s", 5, 5));
  const std::uint64_t accessed = Stat("/d/f").access_time();
  Pass(std::chrono::hours(2));
  Must(Locate(f));
  Must(Mkdirs("/later"));
  EXPECT_EQ(Stat("/d/f").access_time(), accessed);
}

TEST_F(SnapshotRules, NamesAreCheckedAndCanBeChanged) {
  for (const char* bad : {"a/b", ".", "..", "a:b", ".snapshot", "\xff"}) {
    EXPECT_FAILS(Snap(bad), Code::kInvalidPath, "Invalid snapshot name");
  }
  EXPECT_FAILS(Snap(std::string(256, 'x')), Code::kNameTooLong, "limit=255");
  EXPECT_THAT(Must(Snap("")), testing::MatchesRegex("/d/.snapshot/s[0-9]{8}-[0-9]{6}\\.[0-9]{3}"));
  Put("/d/f");
  Must(Snap("a"));
  Must(Snap("b"));
  EXPECT_FAILS(Snap("a"), Code::kSnapshot, "same name");
  EXPECT_FAILS(RenameSnapshot("a", "b"), Code::kSnapshot, "already exists");
  EXPECT_FAILS(RenameSnapshot("c", "d"), Code::kSnapshot, "does not exist");
  ASSERT_OK(RenameSnapshot("a", "c"));
  EXPECT_FALSE(Exists("/d/.snapshot/a"));
  EXPECT_TRUE(Exists("/d/.snapshot/c/f"));
  EXPECT_FAILS(Drop("a"), Code::kSnapshot, "the snapshot does not exist");
}

TEST_F(SnapshotRules, ThereAreLimits) {
  Must(config_.Set("dfs.namenode.snapshot.filesystem.limit", "3"));
  RestartWith("dfs.namenode.snapshot.max.limit", "2");
  Must(Mkdirs("/e"));
  Must(Allow("/e"));
  Must(Snap("1"));
  Must(Snap("2"));
  EXPECT_FAILS(Snap("3"), Code::kSnapshot, "per directory snapshot limit is 2");
  Must(Snap("1", "/e"));
  EXPECT_FAILS(Snap("2", "/e"), Code::kSnapshot, "file system snapshot limit is 3");
  Must(Drop("1"));
  EXPECT_OK(Snap("2", "/e"));
}

TEST_F(SnapshotRules, TheyAreListedInThreeWays) {
  RestartWith("dfs.ls.limit", "2");
  for (const char* name : {"c", "a", "b"}) Must(Snap(name));
  EXPECT_THAT(List("/d/.snapshot"), ElementsAre("a", "b", "c"));
  EXPECT_THAT(List("/d"), testing::IsEmpty());
  EXPECT_EQ(Stat("/d/.snapshot").file_type(), hadoop::FileStatus::IS_DIR);
  EXPECT_FALSE(Exists("/.snapshot"));
  EXPECT_FAILS(Page("/.snapshot"), Code::kSnapshot, "not a snapshottable");
  EXPECT_EQ(Stat("/d").flags(), hadoop::FileStatus::SNAPSHOT_ENABLED);
  EXPECT_EQ(Stat("/d/.snapshot/a").flags(), 0);

  const auto snapshots =
      Must(Call<hadoop::GetSnapshotListingResponse>("getSnapshotListing", At("/d"))).listing();
  ASSERT_EQ(snapshots.snapshots_size(), 3);
  EXPECT_EQ(snapshots.snapshots(2).dir_status().path(), "c");
  EXPECT_EQ(snapshots.snapshots(2).snapshot_id(), 0);
  const auto directories = [&] {
    return Must(Call<hadoop::GetSnapshottableDirListingResponse>("getSnapshottableDirListing",
                                                                 hadoop::Empty()))
        .listing()
        .directories();
  };
  ASSERT_EQ(directories().size(), 1);
  EXPECT_EQ(directories()[0].snapshot_number(), 3);
  EXPECT_EQ(directories()[0].parent_fullpath(), "/");
  user_ = "ann";
  EXPECT_TRUE(directories().empty());
}

TEST_F(SnapshotRules, ItsOwnPermissionsGuardWhatIsInOne) {
  Put("/d/e/f", {10});
  Put("/d/e/sub/secret");
  Must(Chmod("/d/e", 0700));
  Must(Snap("shut"));
  Must(Chmod("/d/e", 0755));
  Put("/d/e/g");
  Must(Snap("open"));
  user_ = "eve";
  EXPECT_FAILS(Locate("/d/.snapshot/shut/e/f"), Code::kPermissionDenied, "/d/.snapshot/shut/e");
  EXPECT_OK(Locate("/d/.snapshot/open/e/f"));
  EXPECT_FAILS(Diff("shut", "open"), Code::kPermissionDenied, "access=READ");
  EXPECT_FAILS(Diff("shut", "open", "/d/e/sub"), Code::kPermissionDenied, "access=EXECUTE");
  EXPECT_OK(Diff("open", "", "/d/e/sub"));
}

TEST_F(SnapshotRules, ADirectoryThatWasReplacedIsNotCalledUnchanged) {
  Put("/d/sub/old");
  Must(Snap("1"));
  Put("/d/next/new");
  Must(Delete("/d/sub"));
  Must(Rename("/d/next", "/d/sub"));
  Must(Snap("2"));
  EXPECT_FAILS(Diff("1", "2", "/d/sub"), Code::kSnapshot, "replaced since snapshot 1");
  EXPECT_THAT(Must(Diff("2", "", "/d/sub")), testing::IsEmpty());
}

TEST_F(SnapshotRules, AFileThatWasBeingWrittenIsModifiedOnceItsBlockHasEnded) {
  OpenFile file = Writing("/d/f", {30, 30, 30});
  Must(Snap("1"));
  Must(Snap("2"));
  Fill(file, 40);
  ASSERT_TRUE(Must(Complete(file)));
  Must(Snap("3"));
  EXPECT_THAT(Must(Diff("1", "2")), testing::IsEmpty());
  EXPECT_THAT(Must(Diff("2", "3")), ElementsAre("M f"));
  EXPECT_THAT(Must(Diff("2", "")), ElementsAre("M f"));
  EXPECT_THAT(Must(Diff("3", "")), testing::IsEmpty());
}

TEST_F(SnapshotRules, ADiffIsInHadoopsFormAndOrder) {
  for (const char* path : {"/d/a/gone", "/d/a/moved", "/d/a/deep/grown", "/d/same", "/d/swapped"}) {
    Put(path, {10});
  }
  Must(Snap("1"));
  Must(Delete("/d/a/gone"));
  Must(Extend("/d/a/deep/grown", 1));
  Must(Rename("/d/a", "/d/b"));
  Put("/d/new/inside");
  Must(Rename("/d/b/moved", "/d/new/moved"));
  ASSERT_TRUE(Must(Truncate("/d/swapped", 5)));
  Must(Extend("/d/swapped", 5));
  Must(Snap("2"));
  EXPECT_THAT(Must(Diff("1", "2")),
              ElementsAre("M .", "+ new", "R a b", "M a", "- a/gone", "R a/moved new/moved",
                          "M swapped", "M a/deep/grown"));
  EXPECT_THAT(Must(Diff("", "1")),
              ElementsAre("M .", "- new", "R b a", "M a", "+ a/gone", "R new/moved a/moved",
                          "M swapped", "M a/deep/grown"));
  EXPECT_THAT(Must(Diff("1", "2", "/d/b")),
              ElementsAre("M .", "- gone", "- moved", "M deep/grown"));
  EXPECT_THAT(Must(Diff("2", "")), testing::IsEmpty());
  EXPECT_FAILS(Diff("1", "3"), Code::kSnapshot, "Cannot find the snapshot");
  EXPECT_FAILS(Diff("1", "2", "/"), Code::kSnapshot, "neither snapshottable");
}

}  // namespace
}  // namespace weft::namenode::test
