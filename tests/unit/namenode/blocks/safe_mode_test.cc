#include <filesystem>

#include "blocks_fixture.h"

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

TEST_F(BlockSafeModeTest, MadeUpIdDoesNotUseUpTheNamespacesIds) {
  Start(1);
  nodes_[0].Change(Finalized(BlockId(INT64_MAX), GenerationStamp(1), 1));
  nodes_[0].ReportAll();
  EXPECT_TRUE(InSafeMode());
  EXPECT_EQ(manager_->NewestIds().last_block, BlockId(0));
}

}  // namespace
}  // namespace weft::namenode::test
