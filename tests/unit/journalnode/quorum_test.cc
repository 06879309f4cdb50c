// The journal on real JournalNodes.

#include "journal/journal.h"
#include "unit/journal/files.h"
#include "unit/journal/test_writer.h"
#include "unit/journalnode/journal_nodes.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

class QuorumSizeTest : public QuorumTest, public testing::WithParamInterface<std::size_t> {
 protected:
  QuorumSizeTest() : QuorumTest(GetParam()) {}
};

TEST_P(QuorumSizeTest, AnyMajorityHasWhatAnyOtherCommitted) {
  const std::size_t minority = GetParam() / 2;
  for (std::size_t i = 0; i < minority; ++i) nodes_[i].Stop();
  std::vector<std::string> payloads;
  {
    TestWriter writer(config_);
    for (int i = 0; i < 500; ++i) writer.Append(payloads.emplace_back(std::to_string(i)));
    writer.Commit(payloads.emplace_back("last"));
    EXPECT_OK(writer.journal().CheckAvailable());
  }
  for (std::size_t i = 0; i < minority; ++i) {
    nodes_[i].Start();
    nodes_[GetParam() - 1 - i].Stop();
  }
  EXPECT_EQ(TestWriter(config_).Replayed(), payloads);
}

INSTANTIATE_TEST_SUITE_P(JournalNodes, QuorumSizeTest, testing::Values(1, 3, 5));

TEST_F(QuorumTest, AWriterAndAFollowerOutlastARestartOfAllJournalNodes) {
  const TestWriter follower(config_, {.stance = journal::Stance::kFollower});
  TestWriter writer(config_);
  writer.Commit("before");
  for (TestJournalNode& node : nodes_) node.Stop();
  writer.Append("during");
  EXPECT_TRUE(writer.StallsOn(Code::kRetryLater, nodes_[2].address().ToString()));
  EXPECT_TRUE(Eventually([&] { return !writer.journal().HoldsLease(); }));
  EXPECT_FALSE(writer.AllCommitted());

  for (TestJournalNode& node : nodes_) node.Start();
  writer.Commit("after");
  EXPECT_TRUE(Eventually([&] { return writer.journal().CheckAvailable().ok(); }));
  EXPECT_TRUE(follower.Sees({"before", "during", "after"}));
  EXPECT_TRUE(Eventually([&] { return writer.journal().HoldsLease(); }));
}

TEST_F(QuorumTest, AWriterMayStartBeforeItsJournalNodes) {
  for (TestJournalNode& node : nodes_) node.Stop();
  TestWriter writer(config_);
  EXPECT_TRUE(writer.StallsOn(Code::kRetryLater, "out of reach"));
  EXPECT_FAILS(writer.journal().Append("early"), Code::kStandby, "writer");
  nodes_[0].Start();
  nodes_[2].Start();
  writer.Commit("entry");
}

TEST_F(QuorumTest, AHungJournalNodeHoldsUpNeitherCommitsNorStopping) {
  nodes_[0].Hang();
  TestWriter(config_).Commit("entry");

  nodes_[1].Hang();
  EXPECT_TRUE(TestWriter(config_).StallsOn(Code::kRetryLater, "did not answer in time"));
}

TEST_F(QuorumTest, ATailThatOnlyAMinorityHeldIsReplaced) {
  {
    TestWriter writer(config_);
    writer.Commit("committed");
    ASSERT_TRUE(Reaches(0, writer.committed()));
    nodes_[1].Stop();
    nodes_[2].Stop();
    writer.Append("orphan");
    ASSERT_TRUE(Reaches(0, writer.committed().Next()));
  }
  nodes_[0].Stop();
  nodes_[1].Start();
  nodes_[2].Start();
  TestWriter(config_).Commit("successor");
  nodes_[0].Start();
  nodes_[1].Stop();
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre("committed", "successor"));
}

TEST_F(QuorumTest, DamageToSeveralLastBatchesOfOneCopyLosesNoEdit) {
  {
    TestWriter writer(config_);
    writer.Commit("on all");
    for (const std::size_t node : {0, 2}) ASSERT_TRUE(Reaches(node, writer.committed()));
    nodes_[2].Stop();
    writer.Commit("on two");
  }
  nodes_[0].Stop();
  nodes_[1].Stop();
  const std::string segment = SegmentFile(nodes_[0].copy(), 1);
  SetContents(segment, Contents(segment).substr(0, Contents(segment).find("on all")));
  nodes_[0].Start();
  nodes_[2].Start();
  TestWriter next(config_);
  EXPECT_TRUE(next.StallsOn(Code::kRetryLater, "cut an unreadable last batch"));
  nodes_[1].Start();
  EXPECT_THAT(next.Replayed(), ElementsAre("on all", "on two"));
}

TEST_F(QuorumTest, FullDisksStallTheJournalUntilOneHasRoom) {
  TestWriter writer(config_);
  writer.Commit("before");
  nodes_[0].disk().SetFull(true);
  nodes_[1].disk().SetFull(true);
  writer.Append("during");
  EXPECT_TRUE(writer.StallsOn(Code::kNoSpace, nodes_[1].edits_directory()));
  EXPECT_FALSE(writer.AllCommitted());
  nodes_[1].disk().SetFull(false);
  writer.Commit("after");
}

TEST_F(QuorumTest, JournalsOnTheSameJournalNodesAreSeparate) {
  const Config other = QuorumConfig(nodes_, "other");
  TestWriter writer(config_);
  writer.Commit("here");
  EXPECT_FALSE(Must(journal::IsFormatted(other, LocalDisk())));
  ASSERT_OK(journal::Format(other, LocalDisk(), kCluster));
  TestWriter(other).Commit("there");
  writer.Commit("still here");
  EXPECT_THAT(TestWriter(other).Replayed(), ElementsAre("there"));
}

TEST_F(QuorumTest, ANameNodeOfAnotherClusterIsRefusedAndChangesNothing) {
  TestWriter writer(config_);
  writer.Commit("before");
  const TestWriter stranger(config_, {.cluster_id = "other"});
  EXPECT_TRUE(stranger.StallsOn(Code::kRetryLater, "belongs to cluster cluster, not other"));
  writer.Commit("after");
  EXPECT_EQ(writer.position().epoch, Epoch(1));
}

TEST_F(QuorumTest, FormattingStartsAtABase) {
  TestWriter(config_).Commit("old");
  ASSERT_OK(journal::Format(config_, LocalDisk(), kCluster, At(3, 70), Epoch(40)));
  TestWriter writer(config_, {.applied = At(3, 70)});
  EXPECT_THAT(writer.Replayed(), ElementsAre());
  EXPECT_EQ(writer.position(), At(41, 71));
}

TEST_F(QuorumTest, FormattingErasesNothingUnlessAllAnswer) {
  TestWriter(config_).Commit("entry");
  nodes_[1].Stop();
  ASSERT_OK(config_.Set("dfs.qjournal.start-segment.timeout.ms", "300"));
  const Result<void> formatted = journal::Format(config_, LocalDisk(), kCluster);
  ASSERT_FALSE(formatted);
  EXPECT_THAT(formatted.error().message(),
              testing::StartsWith("every JournalNode must be running, and answer within 300 ms "
                                  "(dfs.qjournal.start-segment.timeout.ms): " +
                                  nodes_[1].address().ToString()));
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre("entry"));
}

}  // namespace
}  // namespace weft::test
