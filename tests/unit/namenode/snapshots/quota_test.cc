#include "snapshot_fixture.h"

namespace weft::namenode::test {
namespace {

class Quota : public SnapshotFixture {
 protected:
  static constexpr std::int64_t kReplicatedBlock = 3 * kBlockBytes;

  std::uint64_t Space(const std::string& path = "/d") { return UsageOf(path).space_consumed(); }
  std::uint64_t NamesIn(const std::string& path = "/d") {
    return UsageOf(path).file_and_directory_count();
  }
};

TEST_F(Quota, OnlyASuperuserOrOnRequestTheParentsOwnerSetsOne) {
  Put("/d/e/f");
  Must(Chown("/d", "ann"));
  EXPECT_FAILS(SetQuota("/d/e/f", 5, 5), Code::kIsFile, "Is not a directory");
  EXPECT_FAILS(SetQuota("/none", 5, 5), Code::kNotFound, "does not exist");
  EXPECT_FAILS(SetQuota("/d", -2, 5), Code::kPrecondition, "Illegal value");
  EXPECT_FAILS(SetQuota("/d", 5, 5, hadoop::SSD), Code::kUnsupported, "storage type");
  user_ = "ann";
  EXPECT_FAILS(SetQuota("/d/e", 5, 5), Code::kPermissionDenied, "Superuser");
  RestartWith("dfs.permissions.allow.owner.set.quota", "true");
  EXPECT_OK(SetQuota("/d/e", 5, 5));
  EXPECT_FAILS(SetQuota("/d", 5, 5), Code::kPermissionDenied, "owner of parent folder");
}

TEST_F(Quota, EachIsSetAndClearedAlone) {
  Must(SetQuota("/d", 5, kLeave));
  Must(SetQuota("/d", kLeave, 70));
  Must(SetQuota("/d", -1, kLeave));
  EXPECT_EQ(UsageOf("/d").quota(), UINT64_MAX);
  EXPECT_EQ(Must(Summarize("/d")).space_quota(), 70);
  Must(SetQuota("/d", kLeave, -1));
  EXPECT_THAT(KeysIn(Table::kQuotaUsage), testing::IsEmpty());
  EXPECT_EQ(UsageOf("/").quota(), INT64_MAX);
}

TEST_F(Quota, NamesAreLimitedAndARefusedCallLeavesNothing) {
  Put("/d/f");
  Must(SetQuota("/d", 3, kLeave));
  EXPECT_FAILS(Mkdirs("/d/a/b"), Code::kNameQuota,
               "The NameSpace quota (directories and files) of directory /d is exceeded: quota=3 "
               "file count=4");
  EXPECT_FALSE(Exists("/d/a"));
  Must(Mkdirs("/d/a"));
  EXPECT_FAILS(Create("/d/g"), Code::kNameQuota, "file count=4");
  EXPECT_THAT(KeysIn(Table::kLeases), testing::IsEmpty());
  EXPECT_OK(Create(CreateOf("/d/f", hadoop::CREATE | hadoop::OVERWRITE)));

  Must(SetQuota("/d", 1, kLeave));
  EXPECT_TRUE(Must(Rename("/d/f", "/d/a/f")));
  EXPECT_TRUE(Must(Delete("/d/a")));
  EXPECT_EQ(NamesIn(), 1);
}

TEST_F(Quota, AWholeBlockIsReservedUntilItEnds) {
  Must(SetQuota("/d", kLeave, kReplicatedBlock + 29));
  OpenFile file = Writing("/d/f", {});
  EXPECT_EQ(Space(), kReplicatedBlock);
  Fill(file, 10);
  EXPECT_FAILS(AddBlock(file), Code::kSpaceQuota,
               "The DiskSpace quota of /d is exceeded: quota = 6291485 B = 6.00 MB but diskspace "
               "consumed = 6291486 B = 6.00 MB");
  ASSERT_TRUE(Must(Complete(file)));
  EXPECT_EQ(Space(), 30);
}

TEST_F(Quota, SoIsAWholeGroup) {
  MakeStriped("/d");
  Must(SetQuota("/d", kLeave, kReplicatedBlock - 1));
  OpenFile file = Must(Create("/d/f"));
  EXPECT_FAILS(AddBlock(file), Code::kSpaceQuota, "consumed = 6291456 B");
  Must(SetQuota("/d", kLeave, kReplicatedBlock));
  Must(AddBlock(file));
  Fill(file, 10);
  ASSERT_TRUE(Must(Complete(file)));
  EXPECT_EQ(Space(), 20);
}

TEST_F(Quota, RewritingIsLimitedToo) {
  Put("/d/f", {10, 10});
  Put("/d/thin", {100});
  Must(SetReplication("/d/thin", 1));
  Must(SetQuota("/d", kLeave, 200));
  EXPECT_FAILS(Append("/d/f"), Code::kSpaceQuota, "/d");
  EXPECT_FAILS(Truncate("/d/f", 15), Code::kSpaceQuota, "/d");
  EXPECT_FAILS(SetReplication("/d/thin", 2), Code::kSpaceQuota, "consumed = 260 B");
  EXPECT_FAILS(Concat("/d/f", {"/d/thin"}), Code::kSpaceQuota, "consumed = 360 B");
  EXPECT_TRUE(IsClosed("/d/f"));
  EXPECT_EQ(Space(), 160);
  EXPECT_TRUE(Must(Truncate("/d/f", 10)));
  EXPECT_EQ(Space(), 130);
}

TEST_F(Quota, ARenameCarriesItsTreeFromOneToAnother) {
  Put("/e/tree/a/f", {10});
  Put("/e/tree/g", {20});
  Must(SetQuota("/e/tree/a", 9, kLeave));
  Must(SetQuota("/e", 9, kLeave));
  Must(SetQuota("/d", 4, kLeave));
  EXPECT_FAILS(Rename("/e/tree", "/d"), Code::kNameQuota, "file count=5");
  Must(SetQuota("/d", 5, 89));
  EXPECT_FAILS(Rename2("/e/tree", "/d/tree"), Code::kSpaceQuota, "consumed = 90 B");
  Must(SetQuota("/d", 5, 90));
  ASSERT_TRUE(Must(Rename("/e/tree", "/d")));
  Crash();
  EXPECT_EQ(std::tuple(NamesIn("/e"), Space("/e")), std::tuple(1, 0));
  EXPECT_EQ(std::tuple(NamesIn("/d"), Space("/d")), std::tuple(5, 90));
  EXPECT_EQ(std::tuple(NamesIn("/d/tree/a"), Space("/d/tree/a")), std::tuple(2, 30));
}

TEST_F(Quota, AUsersDeletionIsCheckedAndCounted) {
  Must(Chown("/d", "ann"));
  Must(SetQuota("/d", 9, kLeave));
  user_ = "ann";
  Put("/d/tree/a/f", {10});
  ASSERT_TRUE(Must(Delete("/d/tree")));
  EXPECT_EQ(std::tuple(NamesIn(), Space()), std::tuple(1, 0));
}

TEST_F(Quota, TypesFollowTheStoragePolicy) {
  Put("/d/e/f", {10});
  Put("/g", {100});
  Must(SetQuota("/d", kLeave, 29, hadoop::SSD));
  const auto on = [&](hadoop::StorageType type) {
    return ConsumedOn(UsageOf("/d").type_quotas(), type);
  };
  EXPECT_EQ(on(hadoop::DISK), 0);
  Must(SetStoragePolicy("/", "ONE_SSD"));
  EXPECT_EQ(std::tuple(on(hadoop::SSD), on(hadoop::DISK)), std::tuple(10, 20));
  for (const char* path : {"/d", "/d/e", "/d/e/f"}) {
    EXPECT_FAILS(SetStoragePolicy(path, "ALL_SSD"), Code::kTypeQuota,
                 "Quota by storage type : SSD on path : /d is exceeded. quota = 29 B but space "
                 "consumed = 30 B");
  }
  EXPECT_FAILS(Rename("/g", "/d/g"), Code::kTypeQuota, "110 B");
  Must(SetStoragePolicy("/d/e", "COLD"));
  ASSERT_TRUE(Must(Rename("/g", "/d/e/g")));
  EXPECT_EQ(std::tuple(on(hadoop::SSD), on(hadoop::ARCHIVE)), std::tuple(0, 330));
}

TEST_F(Quota, WhatOnlySnapshotsHoldCountsWhereItWas) {
  Put("/d/e/dir/f", {10});
  Put("/d/e/g", {20});
  Must(SetQuota("/d/e", 4, kLeave));
  Must(Snap("s"));
  EXPECT_FAILS(Create(CreateOf("/d/e/g", hadoop::CREATE | hadoop::OVERWRITE)), Code::kNameQuota,
               "count=5");
  ASSERT_TRUE(Must(Delete("/d/e/dir")));
  EXPECT_FAILS(Mkdirs("/d/e/new"), Code::kNameQuota, "count=5");
  for (const char* path : {"/d/e", "/"}) {
    const hadoop::ContentSummary summary = Must(Summarize(path));
    EXPECT_EQ(std::tuple(summary.file_count(), summary.length(), summary.space_consumed()),
              std::tuple(2, 30, 90));
    EXPECT_EQ(std::tuple(summary.snapshot_file_count(), summary.snapshot_directory_count(),
                         summary.snapshot_length(), summary.snapshot_space_consumed()),
              std::tuple(1, 1, 10, 30));
  }
  Must(Drop("s"));
  EXPECT_EQ(std::tuple(NamesIn("/d/e"), Space("/d/e")), std::tuple(2, 60));
}

}  // namespace
}  // namespace weft::namenode::test
