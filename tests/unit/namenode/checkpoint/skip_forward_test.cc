#include "namenode/checkpoint/skip_forward.h"

#include "ec/geometry.h"
#include "namenode/checkpoint/origin.h"
#include "namenode/namespace/edit.h"
#include "namenode/store/keys.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

class SkippingForward : public testing::Test {
 protected:
  std::unique_ptr<Store> Backup(const std::string& name) {
    Must(Store::Create(dir_ / name, FirstEdit({}, clock_)));
    return Must(Store::Open(dir_ / name, kOfflineStoreBytes));
  }

  proto::NamespaceCounters Skip(Store& store) {
    Must(SkipForward(store, clock_));
    return Must(store.latest().Require<proto::NamespaceCounters>(TableKey(Table::kCounters)));
  }

  weft::test::TempDir dir_;
  ManualClock clock_;
};

TEST_F(SkippingForward, ASecondRestoreOfOneBackupGoesPastWhatTheFirstCouldIssue) {
  constexpr std::int64_t kIdsInASecond = 1'000'000;
  const auto once = Backup("once");
  const auto first = Skip(*once);
  clock_.Advance(std::chrono::seconds(1));
  const auto again = Backup("again");
  const auto second = Skip(*again);

  EXPECT_GT(second.last_inode_id(), first.last_inode_id() + kIdsInASecond);
  EXPECT_GT(second.last_block_id(), first.last_block_id() + kIdsInASecond);
  EXPECT_GT(second.last_stamp(), first.last_stamp() + kIdsInASecond);
  EXPECT_GT(second.last_group_id(), first.last_group_id() + (kIdsInASecond * ec::kMaxWidth));
  EXPECT_EQ(ec::GroupOf(BlockId(second.last_group_id())).value(), second.last_group_id());
  EXPECT_LT(second.last_group_id(), 0);
  EXPECT_GT(again->applied().epoch.value(), once->applied().epoch.value() + 100);
}

TEST_F(SkippingForward, ARestoredRestoreKeepsTheLostStampsAndAdvancesThoughTheClockHasNot) {
  const auto store = Backup("store");
  const auto first = Skip(*store);
  const Position after_first = store->applied();
  const auto second = Skip(*store);

  EXPECT_EQ(second.lost_after_stamp(), 1000);
  EXPECT_EQ(second.lost_through_stamp(), second.last_stamp());
  EXPECT_GT(second.last_stamp(), first.last_stamp() + INT32_MAX);
  EXPECT_GT(store->applied().epoch, after_first.epoch);
  EXPECT_EQ(store->applied().txid, TxId(2));
}

}  // namespace
}  // namespace weft::namenode::test
