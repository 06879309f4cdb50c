#include "datanode/worker/recovery.h"

#include "store/store_fixture.h"

namespace weft::datanode::store_test {
namespace {

class RecoveryTasks : public StoreFixture {
 protected:
  proto::TaskResult FenceUnder(std::uint64_t stamp, const std::string& disk_id = "") {
    proto::FenceTask task;
    task.set_block_id(1);
    task.set_generation_stamp(1);
    task.set_recovery_stamp(stamp);
    task.set_disk_id(disk_id);
    return Fence(*store, kStorePool, task);
  }

  proto::TaskResult SettleUnder(std::uint64_t stamp, std::uint64_t length) {
    proto::SettleTask task;
    task.set_block_id(1);
    task.set_recovery_stamp(stamp);
    task.set_length(length);
    return Settle(*store, kStorePool, task);
  }

  const std::string data = Pattern(1000);
};

TEST_F(RecoveryTasks, AFenceTellsAnIntactReplicaFromOneThatSurvivedARestart) {
  auto writer = Begin(1, data);
  const proto::TaskResult::Replica intact = FenceUnder(2).replica();
  EXPECT_EQ(intact.length(), data.size());
  EXPECT_FALSE(intact.finalized() || intact.survived_restart());
  Crash(std::move(writer));
  EXPECT_TRUE(FenceUnder(2).replica().survived_restart());
}

TEST_F(RecoveryTasks, AFenceTellsAnAbsentReplicaFromAnAbsentDisk) {
  const proto::TaskResult absent = FenceUnder(2, store->Usage().at(0).disk_id);
  EXPECT_EQ(absent.failure(), "");
  EXPECT_FALSE(absent.has_replica() || absent.disk_lost());
  EXPECT_TRUE(FenceUnder(2, "DS-gone").disk_lost());
}

// HDFS-7065.
TEST_F(RecoveryTasks, SlowOlderRecoveriesCannotTakeTheStampBack) {
  Begin(1, data);
  ASSERT_TRUE(FenceUnder(3).has_replica());
  ASSERT_TRUE(FenceUnder(4).has_replica());
  const auto older_ones_fail = [&] {
    EXPECT_FALSE(store->RecoverClose(Restamp(1, 1, 2, data.size())));
    EXPECT_NE(SettleUnder(3, 10).failure(), "");
    EXPECT_NE(FenceUnder(3).failure(), "");
  };
  older_ones_fail();
  EXPECT_TRUE(SettleUnder(4, data.size()).replica().finalized());
  older_ones_fail();
  Restart();
  older_ones_fail();
  EXPECT_TRUE(Holds(*store, Named(1, 4), data));
}

}  // namespace
}  // namespace weft::datanode::store_test
