// What an upgrade keeps, while a copy of a block is under way.
#include "hadoop/upgrade.pb.h"
#include "namenode/server/upgrade_calls.h"
#include "rewriting_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class CopyingForUpgrade : public RewritingFixture {
 protected:
  void SetUp() override {
    RewritingFixture::SetUp();
    ServeUpgrades(*names_, *protocol_);
    Put("/f", {100});
    original_ = LastRow("/f").id;
    Act(hadoop::RollingUpgradeRequest::PREPARE);
    frozen_ = {"dn0", "dn1", "dn2"};
    ASSERT_FALSE(Must(Served(BeginTruncate("/f", 40), 1s)).result());
    ASSERT_EQ(names_->totals().replicated_blocks, 2);
  }

  void Act(hadoop::RollingUpgradeRequest::Action action) {
    hadoop::RollingUpgradeRequest request;
    request.set_action(action);
    ASSERT_OK(Call<hadoop::RollingUpgradeResponse>("rollingUpgrade", request));
  }

  BlockId original_;
};

TEST_F(CopyingForUpgrade, TheOriginalStaysTheFilesEvenIfTheUpgradeIsFinalized) {
  Act(hadoop::RollingUpgradeRequest::FINALIZE);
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
  Act(hadoop::RollingUpgradeRequest::FINALIZE);
  EXPECT_TRUE(Eventually([&] {
    Pass(1s);
    return ReplicasLeft() == 0;
  }));
}

}  // namespace
}  // namespace weft::namenode::test
