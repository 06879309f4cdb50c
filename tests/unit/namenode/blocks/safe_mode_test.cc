#include <filesystem>

#include "blocks_fixture.h"
#include "namenode/blocks/sample.h"

namespace weft::namenode::test {
namespace {

using std::chrono_literals::operator""s;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using BlockSafeModeTest = BlocksFixture;

TEST_F(BlockSafeModeTest, EmptyNamespaceLeavesOnActivation) {
  Open();
  EXPECT_TRUE(InSafeMode());
  Activate();
  EXPECT_FALSE(manager_->InSafeMode());
}

TEST_F(BlockSafeModeTest, EndsWhenBlocksAreReadableAndEveryNodeIsBack) {
  Start(5);
  StoredBlock(Rs32());
  NewBlock({.replication = 1}, 0, BlockState::kUnderConstruction);
  Restart();
  for (int i = 0; i < 2; ++i) nodes_[i].Join(*manager_);
  Pass(20s);
  EXPECT_TRUE(InSafeMode());
  EXPECT_THAT(manager_->SafeModeTip(), HasSubstr("0 of 1 blocks are readable, and 1 must be"));
  for (int i = 2; i < 4; ++i) nodes_[i].Join(*manager_);
  EXPECT_TRUE(InSafeMode());
  nodes_[4].Join(*manager_);
  EXPECT_FALSE(InSafeMode());
}

TEST_F(BlockSafeModeTest, AbsentNodeDelaysItOnlyBriefly) {
  Start(2);
  StoredBlock({.replication = 2});
  Restart();
  nodes_[0].Join(*manager_);
  EXPECT_TRUE(InSafeMode());
  EXPECT_THAT(manager_->SafeModeTip(), HasSubstr("in a moment"));
  Pass(3s);
  EXPECT_FALSE(InSafeMode());
}

TEST_F(BlockSafeModeTest, LostRowsAreRebuiltFromReports) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  nodes_[0].Disconnect();
  manager_.reset();
  std::filesystem::remove_all(dir_ / "replicas");
  Restart();
  nodes_[0].Join(*manager_);
  EXPECT_TRUE(InSafeMode());
  Pass(3s);
  EXPECT_FALSE(InSafeMode());
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
}

TEST_F(BlockSafeModeTest, ThresholdIsAShareOfCompleteBlocks) {
  Start(1);
  StoredBlock({.replication = 1});
  NewBlock({.replication = 1});
  for (const auto& [share, stays] : {std::pair{"0.51", true}, {"0.5", false}, {"1.5", true}}) {
    Set("dfs.namenode.safemode.threshold-pct", share);
    Restart();
    nodes_[0].Join(*manager_);
    EXPECT_EQ(InSafeMode(), stays) << share;
  }
  Set("dfs.namenode.safemode.threshold-pct", "0");
  Restart();
  EXPECT_FALSE(InSafeMode());
}

TEST_F(BlockSafeModeTest, WaitsForTheMinimumOfDataNodes) {
  Set("dfs.namenode.safemode.min.datanodes", "2");
  Start(1);
  EXPECT_TRUE(InSafeMode());
  nodes_.emplace_back(1).Join(*manager_);
  EXPECT_FALSE(InSafeMode());
}

TEST_F(BlockSafeModeTest, ManualOneOutlastsStartUp) {
  Start(1);
  StoredBlock({.replication = 1});
  Restart();
  manager_->EnterSafeMode();
  nodes_[0].Join(*manager_);
  EXPECT_TRUE(InSafeMode());
  EXPECT_THAT(manager_->SafeModeTip(), HasSubstr("manually"));
  ASSERT_OK(manager_->LeaveSafeMode());
  EXPECT_FALSE(InSafeMode());
}

TEST_F(BlockSafeModeTest, ReplicasNewerThanTheNamespaceHoldItUntilForceExit) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  const BlockRow group = StoredBlock(Rs32());
  Open();
  catalog_.Remove(row.id);
  catalog_.Remove(group.id);
  catalog_.SetIssued({});
  Activate();
  nodes_[0].Join(*manager_);
  nodes_[0].ReportAll();

  EXPECT_TRUE(InSafeMode());
  EXPECT_FAILS(manager_->LeaveSafeMode(), Code::kSafeMode, "2 replicas that are newer");
  EXPECT_EQ(Stats().replicated.blocks_in_future(), 1);
  EXPECT_EQ(Stats().striped.blocks_in_future(), 1);
  const IssuedIds newest = manager_->NewestIds();
  EXPECT_EQ(newest.last_block, row.id);
  EXPECT_EQ(newest.last_group, group.id);
  EXPECT_EQ(newest.last_stamp, group.stamp);

  manager_->ForceExitSafeMode();
  nodes_[0].ReportAll();
  EXPECT_FALSE(InSafeMode());
  EXPECT_THAT(DoomedOn(0), IsEmpty());
}

TEST_F(BlockSafeModeTest, OldNamespaceIsNoticedFromTheFirstHeartbeat) {
  Start(1);
  StoredBlock({.replication = 1});
  const IssuedIds old = catalog_.Issued();
  const BlockRow newer = StoredBlock({.replication = 1});
  Open();
  catalog_.Remove(newer.id);
  catalog_.SetIssued(old);
  Activate();
  nodes_[0].Register(*manager_);
  EXPECT_TRUE(InSafeMode());
  EXPECT_THAT(manager_->SafeModeTip(), HasSubstr("newer than the namespace"));
}

TEST_F(BlockSafeModeTest, StampsThatARestoreSkippedHoldIt) {
  Start(1);
  const BlockRow lost = StoredBlock({.replication = 1});
  Open();
  catalog_.Remove(lost.id);
  catalog_.SetIssued({.last_block = BlockId(1'000'000),
                      .last_stamp = GenerationStamp(1'000'000),
                      .lost_after_stamp = GenerationStamp(lost.stamp.value() - 1),
                      .lost_through_stamp = GenerationStamp(1'000'000)});
  Follow();
  nodes_[0].Join(*manager_);
  Activate();
  nodes_[0].ReportAll();
  EXPECT_TRUE(InSafeMode());
  EXPECT_THAT(DoomedOn(0), IsEmpty());

  catalog_.SetIssued({.last_block = BlockId(1'000'000), .last_stamp = GenerationStamp(1'000'000)});
  manager_->ForceExitSafeMode();
  EXPECT_THAT(DoomedOn(0), ElementsAre(lost.id));
}

TEST_F(BlockSafeModeTest, LargeNamespaceStartsOnASampleAndBeforeAnyReport) {
  Start(2);
  for (FakeDataNode& node : nodes_) node.Disconnect();
  const std::size_t blocks = 8 * kSampledBlocks;
  // Only the second node has the newest tenth.
  for (std::size_t i = 0; i < blocks; ++i) {
    nodes_[i < blocks * 9 / 10 ? 0 : 1].Store(NewBlock({.replication = 1}));
  }
  for (FakeDataNode& node : nodes_) node.Join(*manager_);
  Open();
  const std::size_t scanned = catalog_.rows_scanned();
  Activate();
  EXPECT_LT(catalog_.rows_scanned() - scanned, 3 * kSampledBlocks);

  nodes_[0].Register(*manager_);
  Pass(5s);
  EXPECT_TRUE(InSafeMode());
  EXPECT_THAT(manager_->SafeModeTip(), HasSubstr("of 4096 sampled blocks"));
  nodes_[1].Register(*manager_);
  EXPECT_FALSE(InSafeMode());
}

TEST_F(BlockSafeModeTest, RowsThatRotInUseAreRebuiltFromReports) {
  Set("weft.memory.budget", "16m");
  Start(1);
  std::vector<BlockRow> rows(20'000);
  for (BlockRow& row : rows) row = StoredBlock({.replication = 1});
  nodes_[0].Disconnect();
  manager_.reset();
  for (const auto& file : std::filesystem::directory_iterator(dir_ / "replicas")) {
    if (file.path().extension() != ".sst") continue;
    std::fstream table(file.path(), std::ios::in | std::ios::out);
    table.seekp(static_cast<std::streamoff>(file.file_size() / 4)) << "rotten bytes";
  }
  Restart();
  nodes_[0].Register(*manager_);
  // The start-up sample may be the first to meet the damage.
  for (const BlockRow& row : rows) std::ignore = manager_->LocateForReader(row, 0, "");
  EXPECT_TRUE(InSafeMode());
  EXPECT_TRUE(nodes_[0].link->closed());
  nodes_[0].Join(*manager_);
  EXPECT_FALSE(InSafeMode());
  for (const BlockRow& row : rows) ASSERT_EQ(Locate(row).locs_size(), 1);
}

TEST_F(BlockSafeModeTest, MadeUpIdDoesNotUseUpTheNamespacesIds) {
  Start(1);
  nodes_[0].Change(Finalized(BlockId(INT64_MAX), GenerationStamp(1), 1));
  nodes_[0].ReportAll();
  EXPECT_TRUE(InSafeMode());
  EXPECT_EQ(manager_->NewestIds().last_block, BlockId(0));
}

}  // namespace
}  // namespace weft::namenode::test
