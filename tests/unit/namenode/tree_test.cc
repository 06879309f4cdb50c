#include <thread>

#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;
using Tree = NamespaceFixture;

TEST_F(Tree, MkdirsMakesUsableAncestorsAndTouchesTheParent) {
  Pass(5s);
  ASSERT_OK(Mkdirs("/a/b", 0550));

  EXPECT_EQ(Stat("/").file_id(), 16385);
  EXPECT_EQ(Stat("/").modification_time(), clock_.UnixMillis());
  EXPECT_EQ(Stat("/a").permission().perm(), 0750);
  EXPECT_EQ(Stat("/a").children_num(), 1);
  EXPECT_EQ(Stat("/a/b").permission().perm(), 0550);
  EXPECT_EQ(Stat("/a/b").owner(), "boss");
  EXPECT_EQ(Stat("/a/b").group(), "supergroup");
  EXPECT_TRUE(Must(Mkdirs("/a/b/")));
}

TEST_F(Tree, AFileInTheWayIsReportedAsHadoopDoes) {
  Put("/f");
  EXPECT_FAILS(Mkdirs("/f"), Code::kAlreadyExists, "Path is not a directory: /f");
  EXPECT_FAILS(Mkdirs("/f/a/b"), Code::kNotDirectory, "/f (is not a directory)");
  EXPECT_FAILS(Delete("/f/a"), Code::kPermissionDenied, "/f (is not a directory)");
  EXPECT_FALSE(Exists("/f/a"));
}

TEST_F(Tree, AnInodePathFollowsItsFileAndNeverAnotherOfThatName) {
  Put("/d/f");
  const std::string file = fmt::format("/.reserved/.inodes/{}", Stat("/d/f").file_id());
  ASSERT_OK(Rename2("/d/f", "/d/moved"));
  Put("/d/f");
  ASSERT_OK(Rename2(file, "/d/final"));
  EXPECT_EQ(List("/d"), (Names{"f", "final"}));
  EXPECT_TRUE(Exists(fmt::format("/.reserved/.inodes/{}/final", Stat("/d").file_id())));

  ASSERT_OK(Rename2("/d/f", "/d/final", true));
  EXPECT_FAILS(Rename2(file, "/d/again"), Code::kNotFound, "given inode path does not exist");
  EXPECT_FAILS(Delete("/.reserved/.inodes/x"), Code::kNotFound, "Invalid inode path");
}

TEST_F(Tree, ParentsAreMadeOnlyOnRequest) {
  hadoop::MkdirsRequest request = MkdirsOf("/a/b");
  request.set_create_parent(false);
  EXPECT_FAILS(Ask("mkdirs", request), Code::kNotFound, "Parent directory doesn't exist: /a");
}

TEST_F(Tree, BadPathsAreRefusedAndLeaveNothing) {
  for (const char* path :
       {"", "a", "/a//b", "/a/./b", "/a/../b", "/a:b", "/a/\xff", "/a/\xc0\xaf"}) {
    EXPECT_FAILS(Mkdirs(path), Code::kInvalidPath, "Invalid path name") << path;
  }
  std::string deep;
  for (int i = 0; i < 1000; ++i) deep += "/d";
  EXPECT_FAILS(Mkdirs(deep + "/d"), Code::kInvalidPath, "too long");
  EXPECT_FAILS(Mkdirs("/" + std::string(8000, 'x')), Code::kInvalidPath, "too long");
  EXPECT_FAILS(Mkdirs("/a/" + std::string(256, 'x')), Code::kNameTooLong, "limit=255 length=256");
  EXPECT_FAILS(Mkdirs("/.reserved"), Code::kInvalidArgument, "is reserved");
  EXPECT_FAILS(Mkdirs("/a/.snapshot"), Code::kInvalidArgument, "reserved name");
  EXPECT_EQ(List("/"), Names{});

  ASSERT_OK(Mkdirs(deep));
  EXPECT_EQ(Must(Summarize("/")).directory_count(), 1001);
}

TEST_F(Tree, AFullDirectoryTakesNoMoreButAllowsRenamesWithinIt) {
  RestartWith("dfs.namenode.fs-limits.max-directory-items", "2");
  for (const char* path : {"/d/a", "/d/b", "/c"}) ASSERT_OK(Mkdirs(path));
  EXPECT_FAILS(Mkdirs("/d/c"), Code::kDirectoryFull, "directory item limit of /d is exceeded");
  EXPECT_FAILS(Rename2("/c", "/d/c"), Code::kDirectoryFull, "directory item limit");
  EXPECT_OK(Rename2("/d/a", "/d/z"));
  EXPECT_TRUE(Exists("/c"));
}

TEST_F(Tree, ListingsComeInPagesInSignedByteOrder) {
  RestartWith("dfs.ls.limit", "2");
  const Names sorted = {"é", "日本", "A", "a", "a b", "aa"};
  for (const std::string& name : sorted) ASSERT_OK(Mkdirs("/d/" + name + "/inner"));

  EXPECT_EQ(List("/d"), sorted);
  EXPECT_EQ(Must(Page("/d")).partial_listing_size(), 2);
  EXPECT_EQ(Must(Page("/d")).remaining_entries(), 4);
  EXPECT_EQ(Must(Page("/d", "a")).remaining_entries(), 0);
  EXPECT_EQ(Must(Page("/d", "B")).partial_listing(0).path(), "a");
}

TEST_F(Tree, ARepeatedListingShowsEveryChange) {
  const auto first = [this] { return Must(Page("/top/d")).partial_listing(0); };
  ASSERT_OK(Mkdirs("/top/d/m"));
  EXPECT_EQ(first().children_num(), 0);
  Put("/top/d/m/f");
  EXPECT_EQ(first().children_num(), 1);
  ASSERT_OK(Chmod("/top/d/m", 0700));
  EXPECT_EQ(first().permission().perm(), 0700);

  hadoop::SetErasureCodingPolicyRequest inherited;
  inherited.set_src("/top");
  ASSERT_OK(Call("setErasureCodingPolicy", inherited));
  EXPECT_TRUE(first().has_ec_policy());

  ASSERT_OK(Rename2("/top/d/m/f", "/top/d/a"));
  EXPECT_EQ(List("/top/d"), (Names{"a", "m"}));
  ASSERT_OK(Delete("/top/d/a"));
  EXPECT_EQ(List("/top/d"), Names{"m"});
  ASSERT_OK(Rename2("/top/d", "/top/old"));
  ASSERT_OK(Mkdirs("/top/d"));
  EXPECT_EQ(List("/top/d"), Names{});
}

TEST_F(Tree, ListingAFileGivesOneNamelessEntry) {
  Put("/f");
  EXPECT_EQ(List("/f"), Names{""});
  EXPECT_FAILS(Page("/missing"), Code::kNotFound, "no listing");
}

TEST_F(Tree, OldRenameMovesIntoADirectoryAndGivesNoReasons) {
  Put("/f");
  Put("/g");
  ASSERT_OK(Mkdirs("/d/sub"));

  EXPECT_FALSE(Must(Rename("/missing", "/x")));
  EXPECT_FALSE(Must(Rename("/f", "/g")));
  EXPECT_FALSE(Must(Rename("/f", "/missing/f")));
  EXPECT_FALSE(Must(Rename("/d", "/d/sub")));
  EXPECT_FALSE(Must(Rename("/d", "/d")));
  EXPECT_FALSE(Must(Rename("/", "/d")));
  EXPECT_TRUE(Must(Rename("/f", "/f")));
  EXPECT_TRUE(Must(Rename("/f", "/")));
  EXPECT_TRUE(Must(Rename("/f", "/d")));
  EXPECT_EQ(List("/d"), (Names{"f", "sub"}));
  EXPECT_EQ(Stat("/").children_num(), 2);
  EXPECT_EQ(Stat("/d").children_num(), 2);
}

TEST_F(Tree, Rename2SaysWhyItRefuses) {
  Put("/f");
  Put("/g");
  ASSERT_OK(Mkdirs("/d/sub"));
  ASSERT_OK(Mkdirs("/empty"));

  EXPECT_FAILS(Rename2("/missing", "/x"), Code::kNotFound, "rename source");
  EXPECT_FAILS(Rename2("/", "/x"), Code::kIo, "source cannot be the root");
  EXPECT_FAILS(Rename2("/d", "/", true), Code::kIo, "destination cannot be the root");
  EXPECT_FAILS(Rename2("/f", "/f", true), Code::kAlreadyExists, "are the same");
  EXPECT_FAILS(Rename2("/f", "/g"), Code::kAlreadyExists, "already exists");
  EXPECT_FAILS(Rename2("/f", "/empty", true), Code::kIo, "must both be directories");
  EXPECT_FAILS(Rename2("/empty", "/d", true), Code::kIo, "not empty");
  EXPECT_FAILS(Rename2("/d/sub", "/d", true), Code::kIo, "not empty");
  EXPECT_FAILS(Rename2("/d", "/d/sub/x"), Code::kIo, "under source");
  EXPECT_FAILS(Rename2("/f", "/missing/f"), Code::kNotFound, "destination parent");
  EXPECT_FAILS(Rename2("/f", "/g/f"), Code::kNotDirectory, "/g");
}

TEST_F(Tree, Rename2ReplacesAFileAndFreesItsBlocks) {
  Put("/new", {10});
  Put("/old", {20, 30});
  const auto id = Stat("/new").file_id();

  ASSERT_OK(Rename2("/new", "/old", true));
  EXPECT_EQ(Stat("/old").file_id(), id);
  EXPECT_EQ(Stat("/").children_num(), 1);
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 3; }));
  EXPECT_EQ(Must(Locate("/old")).blocks(0).locs_size(), 3);
}

TEST_F(Tree, RacingRenamesNeverCutOffACycle) {
  ASSERT_OK(Mkdirs("/a"));
  ASSERT_OK(Mkdirs("/b"));
  std::atomic<int> moves = 0;
  const auto shuttle = [&](const std::string& home, const std::string& away) {
    for (int i = 0; i < 100; ++i) {
      if (!Rename2(home, away)) continue;
      ++moves;
      EXPECT_OK(Rename2(away, home));
    }
  };
  std::jthread first(shuttle, "/a", "/b/a");
  std::jthread second(shuttle, "/b", "/a/b");
  for (int i = 0; i < 200; ++i) EXPECT_EQ(Must(Summarize("/")).directory_count(), 3);
  first.join();
  second.join();

  EXPECT_GT(moves, 0);
  EXPECT_EQ(List("/"), (Names{"a", "b"}));
}

TEST_F(Tree, DeleteNeedsToBeToldToRecurseAndSparesTheRoot) {
  ASSERT_OK(Mkdirs("/d/sub"));
  EXPECT_FAILS(Delete("/d", false), Code::kNotEmpty, "/d is non empty");
  EXPECT_FALSE(Must(Delete("/")));
  EXPECT_FALSE(Must(Delete("/missing")));
  EXPECT_TRUE(Must(Delete("/d")));
  ASSERT_OK(Mkdirs("/d"));
  EXPECT_EQ(List("/d"), Names{});
}

TEST_F(Tree, AProtectedDirectoryStaysUntilItIsEmpty) {
  RestartWith("fs.protected.directories", "/a/kept/, /missing/x");
  Put("/a/kept/sub/f");
  Put("/a/kept-not/f");
  EXPECT_FAILS(Delete("/a/kept"), Code::kPermissionDenied, "protected directory /a/kept");
  EXPECT_FAILS(Delete("/a"), Code::kPermissionDenied, "protected subdirectory /a/kept");
  EXPECT_FAILS(Rename("/a", "/b"), Code::kPermissionDenied, "protected subdirectory /a/kept");
  EXPECT_FAILS(Rename2("/.reserved/raw/a/kept", "/b"), Code::kPermissionDenied, "protected");
  EXPECT_TRUE(Must(Delete("/a/kept-not")));
  EXPECT_TRUE(Must(Rename("/a/kept/sub", "/a/kept/moved")));

  RestartWith("dfs.protected.subdirectories.enable", "true");
  EXPECT_FAILS(Delete("/a/kept/moved"), Code::kPermissionDenied, "under protected");
  EXPECT_TRUE(Must(Delete("/a/kept/moved/f")));
  EXPECT_TRUE(Must(Delete("/a/kept/moved")));
  EXPECT_TRUE(Must(Delete("/a")));
}

TEST_F(Tree, TheSummaryCountsEverythingBelow) {
  Put("/d/a/x", {100, 50});
  Put("/d/b", {7});
  ASSERT_OK(Mkdirs("/d/c/deep/er"));
  Put("/outside", {1});

  ASSERT_OK_AND_ASSIGN(const auto summary, Summarize("/d"));
  EXPECT_EQ(summary.length(), 157);
  EXPECT_EQ(summary.space_consumed(), 3 * 157);
  EXPECT_EQ(summary.file_count(), 2);
  EXPECT_EQ(summary.directory_count(), 5);
  EXPECT_EQ(Must(Summarize("/d/b")).erasure_coding_policy(), "Replicated");
  EXPECT_FAILS(Summarize("/missing"), Code::kNotFound, "/missing");
}

TEST_F(Tree, SetTimesLeavesANegativeTimeAlone) {
  Put("/f");
  const auto accessed = Stat("/f").access_time();
  hadoop::SetTimesRequest request;
  request.set_src("/f");
  request.set_mtime(1234);
  request.set_atime(UINT64_MAX);
  ASSERT_OK(Call("setTimes", request));
  EXPECT_EQ(Stat("/f").modification_time(), 1234);
  EXPECT_EQ(Stat("/f").access_time(), accessed);
}

TEST_F(Tree, SafeModeStopsChangesButNotReads) {
  Put("/f", {1});
  EXPECT_TRUE(Must(SafeMode(hadoop::SAFEMODE_ENTER)));
  EXPECT_FAILS(Mkdirs("/d"), Code::kSafeMode, "Name node is in safe mode.");
  EXPECT_OK(Locate("/f"));
  EXPECT_FALSE(Must(SafeMode(hadoop::SAFEMODE_LEAVE)));
  EXPECT_OK(Mkdirs("/d"));
}

TEST_F(Tree, WhatIsNotBuiltIsRefusedByName) {
  EXPECT_FAILS(Call("createEncryptionZone", hadoop::Empty()), Code::kUnsupported,
               "encryption zones");
}

class Permissions : public NamespaceFixture {
 protected:
  void SetUp() override {
    NamespaceFixture::SetUp();
    Must(Mkdirs("/ann", 0750));
    Must(Chown("/ann", "ann", "staff"));
    Must(Mkdirs("/tmp", 01777));
    user_ = "ann";
    Put("/ann/f", {1});
  }
};

TEST_F(Permissions, AnInodePathPassesNoClosedDirectory) {
  const std::string file = fmt::format("/.reserved/.inodes/{}", Stat("/ann/f").file_id());
  EXPECT_OK(Locate(file));
  user_ = "eve";
  EXPECT_FAILS(Locate(file), Code::kPermissionDenied, "access=EXECUTE");
}

TEST_F(Permissions, OwnerGroupAndOthersEachGetTheirBits) {
  user_ = "bob";
  EXPECT_OK(Locate("/ann/f"));
  EXPECT_FAILS(Create("/ann/g"), Code::kPermissionDenied,
               R"(user=bob, access=WRITE, inode="/ann":ann:staff:drwxr-x---)");
  EXPECT_FAILS(Mkdirs("/ann/a/b"), Code::kPermissionDenied, "access=WRITE");
  EXPECT_FAILS(Delete("/ann/f"), Code::kPermissionDenied, "access=WRITE");
  EXPECT_FAILS(Rename("/ann/f", "/tmp/f"), Code::kPermissionDenied, "access=WRITE");

  user_ = "eve";
  EXPECT_FAILS(Locate("/ann/f"), Code::kPermissionDenied, "access=EXECUTE");
  EXPECT_FAILS(Locate("/ann/missing"), Code::kPermissionDenied, "access=EXECUTE");
  EXPECT_FAILS(Page("/ann"), Code::kPermissionDenied, "access=READ_EXECUTE");
  EXPECT_FAILS(Summarize("/"), Code::kPermissionDenied, "/ann");
}

TEST_F(Permissions, TheOwnerGetsNoHelpFromOthersBits) {
  ASSERT_OK(Chmod("/ann/f", 0066));
  hadoop::CheckAccessRequest request;
  request.set_path("/ann/f");
  request.set_mode(hadoop::CheckAccessRequest::READ_WRITE);
  EXPECT_FAILS(Call("checkAccess", request), Code::kPermissionDenied, "access=READ_WRITE");
  EXPECT_FAILS(Locate("/ann/f"), Code::kPermissionDenied, "access=READ");
  EXPECT_FAILS(Create(CreateOf("/ann/f", hadoop::OVERWRITE)), Code::kPermissionDenied, "WRITE");
  user_ = "bob";
  EXPECT_OK(Call("checkAccess", request));
}

TEST_F(Permissions, TheStickyBitProtectsOthersFiles) {
  Put("/tmp/anns");
  user_ = "bob";
  Put("/tmp/bobs");
  EXPECT_FAILS(Delete("/tmp/anns"), Code::kPermissionDenied, "sticky bit");
  EXPECT_FAILS(Rename2("/tmp/anns", "/tmp/x"), Code::kPermissionDenied, "sticky bit");
  EXPECT_FAILS(Rename2("/tmp/bobs", "/tmp/anns", true), Code::kPermissionDenied, "sticky bit");
  EXPECT_TRUE(Must(Delete("/tmp/bobs")));
}

TEST_F(Permissions, ARecursiveDeleteNeedsRightsToEveryDirectoryThatHoldsSomething) {
  ASSERT_OK(Mkdirs("/ann/d/x"));
  user_ = "boss";
  Put("/ann/d/x/locked/f");
  user_ = "ann";
  EXPECT_FAILS(Delete("/ann/d"), Code::kPermissionDenied, R"(access=ALL, inode="/ann/d/x/locked")");
  EXPECT_TRUE(Exists("/ann/d/x/locked/f"));

  user_ = "boss";
  ASSERT_OK(Delete("/ann/d/x/locked/f"));
  user_ = "ann";
  EXPECT_TRUE(Must(Delete("/ann/d")));
}

TEST_F(Permissions, OnlyTheSuperuserGivesFilesAway) {
  EXPECT_FAILS(Chown("/ann/f", "bob"), Code::kPermissionDenied, "not a super user");
  EXPECT_FAILS(Chown("/ann/f", "", "ops"), Code::kPermissionDenied, "does not belong to ops");
  EXPECT_OK(Chown("/ann/f", "ann", "staff"));
  user_ = "bob";
  EXPECT_FAILS(Chmod("/ann/f", 0777), Code::kPermissionDenied, "is not the owner of inode=/ann/f");
  EXPECT_FAILS(SafeMode(hadoop::SAFEMODE_ENTER), Code::kPermissionDenied, "Superuser");
  EXPECT_FAILS(SafeMode(hadoop::SAFEMODE_FORCE_EXIT), Code::kPermissionDenied, "Superuser");
  user_ = "boss";
  EXPECT_FAILS(Chown("/ann/f", std::string(2000, 'x')), Code::kInvalidArgument, "limit");
  ASSERT_OK(Chown("/ann/f", "bob"));
  EXPECT_EQ(Stat("/ann/f").owner(), "bob");
  EXPECT_EQ(Stat("/ann/f").group(), "staff");
}

TEST_F(Permissions, TurnedOffTheyStillGuardModes) {
  RestartWith("dfs.permissions.enabled", "false");
  user_ = "eve";
  EXPECT_FAILS(Chmod("/ann/f", 0777), Code::kPermissionDenied, "not the owner");
  EXPECT_TRUE(Must(Delete("/ann")));
}

}  // namespace
}  // namespace weft::namenode::test
