// What an upgrade keeps.
#include "namenode/store/keys.h"
#include "rewriting_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class Upgrading : public RewritingFixture {
 protected:
  void SetUp() override {
    RewritingFixture::SetUp();
    Put("/f", {100});
    original_ = LastRow("/f").id;
    Upgrade(hadoop::RollingUpgradeRequest::PREPARE);
  }

  std::optional<BlockRow> OriginalRow() {
    return Must(Catalog(names_->store().latest()).FindBlock(original_));
  }

  BlockId original_;
};

TEST_F(Upgrading, ADeletedBlockThatLosesAReplicaIsRepaired) {
  ASSERT_TRUE(Must(Delete("/f")));
  names_->blocks().CatchUp();
  proto::ReportedReplica lost = nodes_[0].replicas.at(original_);
  lost.set_state(proto::ReportedReplica::DELETED);
  nodes_[0].Change(lost);
  EXPECT_TRUE(Eventually([&] {
    Pass(1s);
    return std::ranges::any_of(nodes_, [](const FakeDataNode& node) {
      return !TasksOf(node, proto::Task::kRestore).empty();
    });
  }));
  EXPECT_EQ(Must(names_->blocks().Stats()).fs.under_replicated(), 0);
}

TEST_F(Upgrading, FinalizingLeavesNoRowOfIt) {
  ASSERT_TRUE(Must(Delete("/f")));
  ASSERT_TRUE(OriginalRow());
  Upgrade(hadoop::RollingUpgradeRequest::FINALIZE);
  const std::string table = TableKey(Table::kUpgrade);
  EXPECT_OK(names_->store().latest().Scan(
      table, table, [](auto, auto) -> Result<bool> { return Error(Code::kIo, "a row is left"); }));
  Upgrade(hadoop::RollingUpgradeRequest::PREPARE);
  EXPECT_FALSE(OriginalRow());
}

class CopyingForUpgrade : public Upgrading {
 protected:
  void SetUp() override {
    Upgrading::SetUp();
    frozen_ = {"dn0", "dn1", "dn2"};
    ASSERT_FALSE(Must(Served(BeginTruncate("/f", 40), 1s)).result());
    ASSERT_EQ(names_->totals().replicated_blocks, 2);
  }
};

TEST_F(CopyingForUpgrade, TheOriginalIsKeptAsItWasBeforeTheCut) {
  ASSERT_TRUE(Must(Delete("/f")));
  const BlockRow kept = OriginalRow().value();
  EXPECT_EQ(kept.length, 100);
  EXPECT_EQ(kept.state, BlockState::kComplete);
}

TEST_F(CopyingForUpgrade, TheOriginalStaysTheFilesEvenIfTheUpgradeIsFinalized) {
  Upgrade(hadoop::RollingUpgradeRequest::FINALIZE);
  names_->blocks().CatchUp();
  EXPECT_EQ(ReplicasLeft(), 3);
  EXPECT_EQ(LastRow("/f").id, original_);
  EXPECT_EQ(Must(Locate("/f")).last_block().locs_size(), 3);
}

TEST_F(CopyingForUpgrade, ADeletedFileLeavesNoRowAndItsReplicasUntilTheEnd) {
  ASSERT_TRUE(Must(Delete("/f")));
  EXPECT_EQ(names_->totals().replicated_blocks, 0);
  names_->blocks().CatchUp();
  EXPECT_EQ(ReplicasLeft(), 3);
  Upgrade(hadoop::RollingUpgradeRequest::FINALIZE);
  EXPECT_TRUE(Eventually([&] {
    Pass(1s);
    return ReplicasLeft() == 0;
  }));
}

}  // namespace
}  // namespace weft::namenode::test
