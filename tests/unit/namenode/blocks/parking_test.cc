#include "blocks_fixture.h"
#include "namenode/blocks/parked_calls.h"
#include "support/eventually.h"

namespace weft::namenode::test {
namespace {

using std::chrono_literals::operator""s;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class ParkingTest : public BlocksFixture {
 protected:
  BlockRow Park(const BlockLayout& layout, std::uint64_t length = kFullStripe) {
    BlockRow row = NewBlock(layout, length, BlockState::kUnderConstruction);
    manager_->AwaitReports(row, 10s, [wakes = wakes_] { ++*wakes; });
    return row;
  }

  BlockReports Reports(const BlockRow& row) const {
    return weft::test::Must(manager_->Reports(row));
  }

  int wakes() const { return *wakes_; }
  bool WokenOnceInTime() const {
    return weft::test::Eventually([&] { return wakes() == 1; });
  }

  std::shared_ptr<std::atomic<int>> wakes_ = std::make_shared<std::atomic<int>>(0);
};

TEST_F(ParkingTest, WakesOnceWithTheLastTargetsReport) {
  Start(2);
  const BlockRow row = Park({.replication = 2});
  EXPECT_FALSE(Reports(row).sufficient);
  nodes_[0].Store(row);
  EXPECT_TRUE(Reports(row).sufficient);
  EXPECT_FALSE(Reports(row).settled);
  EXPECT_EQ(wakes(), 0);
  nodes_[1].Store(row);
  EXPECT_EQ(wakes(), 1);
  Pass(20s);
  EXPECT_EQ(wakes(), 1);
}

TEST_F(ParkingTest, ReportedBlockWakesAtOnce) {
  Start(1);
  manager_->AwaitReports(StoredBlock({.replication = 1}), 10s, [&] { ++*wakes_; });
  EXPECT_EQ(wakes(), 1);
}

TEST_F(ParkingTest, SlowTargetGetsOnlyTheGrace) {
  Start(2);
  const BlockRow row = Park({.replication = 2});
  Pass(5s);
  nodes_[0].Store(row);
  Pass(Duration(kReportGrace) / 2);
  EXPECT_EQ(wakes(), 0);
  clock_.Advance(Duration(kReportGrace) / 2);
  EXPECT_TRUE(WokenOnceInTime());
}

TEST_F(ParkingTest, TargetThatDiesIsNotAwaited) {
  Start(2);
  nodes_[0].Store(Park({.replication = 2}));
  nodes_[1].Disconnect();
  EXPECT_EQ(wakes(), 1);
}

TEST_F(ParkingTest, UnreportedBlockWakesAtTheLimit) {
  Start(1);
  Park({.replication = 1});
  Pass(9s);
  EXPECT_EQ(wakes(), 0);
  clock_.Advance(1s);
  EXPECT_TRUE(WokenOnceInTime());
}

TEST_F(ParkingTest, StoppingWakesParkedCalls) {
  Start(0);
  Park({.replication = 1});
  manager_.reset();
  EXPECT_EQ(wakes(), 1);
}

TEST_F(ParkingTest, ShortGroupAwaitsNoEmptyIndex) {
  Start(5);
  const BlockRow row = Park(Rs32(), kMiB + 1);
  nodes_[0].Store(row, 0, 100);
  EXPECT_FALSE(Reports(row).sufficient);
  nodes_[4].Store(row, 4, 104);
  EXPECT_TRUE(Reports(row).sufficient);
  nodes_[1].Store(row, 1, 101);
  EXPECT_EQ(wakes(), 0);
  nodes_[3].Store(row, 3, 103);
  EXPECT_EQ(wakes(), 1);
  EXPECT_THAT(Reports(row).crcs,
              ElementsAre(Pair(0, 100), Pair(1, 101), Pair(3, 103), Pair(4, 104)));
}

TEST_F(ParkingTest, MinimumReplicationCountsOnlyTheFinalLength) {
  Set("dfs.namenode.replication.min", "2");
  Start(2);
  const BlockRow row = Park({.replication = 2});
  nodes_[0].Store(row);
  nodes_[1].Change(Finalized(row.id, row.stamp, row.length - 1));
  EXPECT_FALSE(Reports(row).sufficient);
  nodes_[1].Store(row);
  EXPECT_TRUE(Reports(row).sufficient);
}

TEST_F(ParkingTest, OnlyAMajoritysCrcIsRecorded) {
  Start(3);
  const BlockRow row = Park({.replication = 3});
  nodes_[0].Store(row, 0, 9);
  nodes_[1].Store(row, 0, 7);
  EXPECT_THAT(Reports(row).crcs, IsEmpty());
  nodes_[2].Store(row, 0, 7);
  EXPECT_THAT(Reports(row).crcs, ElementsAre(Pair(0, 7)));
}

}  // namespace
}  // namespace weft::namenode::test
