#include "ec/geometry.h"
#include "namenode/namespace/operations.h"
#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

class RecordCrcsTest : public NamespaceFixture {
 protected:
  // Its DataNodes report no CRCs, so the row has none.
  void SetUp() override {
    NamespaceFixture::SetUp();
    hadoop::PolicyNameRequest enable;
    enable.set_ec_policy_name("XOR-2-1-1024k");
    Must(Call("enableErasureCodingPolicy", enable));
    hadoop::SetErasureCodingPolicyRequest set;
    set.set_src("/");
    set.set_ec_policy_name(enable.ec_policy_name());
    Must(Call("setErasureCodingPolicy", set));
    Put("/striped", {2 * kMiB});
    id_ = BlockId(static_cast<std::int64_t>(Must(Locate("/striped")).blocks(0).b().block_id()));
  }

  BlockRow Row() { return *Must(Catalog(names_->store().latest()).FindBlock(id_)); }

  void Record(const LearntCrcs& learnt) {
    const auto committed = std::make_shared<std::promise<Result<void>>>();
    names_->Write(
        {.operation = "recordCrcs",
         .caller = Caller::NameNode(),
         .plan = [&](Edit& edit) { return ops::RecordCrcs({&learnt, 1}, edit); },
         .done = [committed](const Result<void>& outcome) { committed->set_value(outcome); }});
    Must(committed->get_future().get());
  }

  BlockId id_;
};

TEST_F(RecordCrcsTest, LateReportIsJournaled) {
  const BlockRow row = Row();
  const BlockId parity = ec::InternalBlockId(id_, 2);
  for (FakeDataNode& node : nodes_) {
    if (node.replicas.contains(parity)) node.Store(row, 2, 7);
  }
  ASSERT_TRUE(Eventually([&] { return !Row().crcs.empty(); }));
  Crash();
  EXPECT_THAT(Row().crcs, ElementsAre(Pair(2, 7)));
}

TEST_F(RecordCrcsTest, OnlyRecomputedParityReplacesARecordAndOnlyOfTheSameBytes) {
  const BlockRow row = Row();
  LearntCrcs learnt{.id = id_, .stamp = row.stamp, .length = row.length, .crcs = {{0, 1}, {2, 1}}};
  Record(learnt);
  learnt.crcs = {{0, 2}, {2, 2}};
  Record(learnt);
  learnt.recomputed = true;
  ++learnt.length;
  Record(learnt);
  --learnt.length;
  learnt.stamp = row.stamp.Next();
  Record(learnt);
  EXPECT_THAT(Row().crcs, ElementsAre(Pair(0, 1), Pair(2, 1)));
  learnt.stamp = row.stamp;
  Record(learnt);
  EXPECT_THAT(Row().crcs, ElementsAre(Pair(0, 1), Pair(2, 2)));
}

}  // namespace
}  // namespace weft::namenode::test
