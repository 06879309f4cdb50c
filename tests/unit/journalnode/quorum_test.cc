// The journal on real JournalNodes.

#include "journal/journal.h"
#include "support/pattern.h"
#include "unit/journal/files.h"
#include "unit/journal/test_writer.h"
#include "unit/journalnode/journal_nodes.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

class QuorumTest : public testing::Test {
 protected:
  explicit QuorumTest(std::size_t size = 3) : nodes_(size), config_(QuorumConfig(nodes_, "ns")) {
    Must(journal::Format(config_, LocalDisk(), kCluster));
  }

  auto OutlineOf(std::size_t node) const {
    return Must(nodes_[node].Call(PromiseRequest(0), "ns")).state().outline();
  }

  bool Reaches(std::size_t node, TxId txid) const {
    return Eventually([&] { return TxId(OutlineOf(node).rbegin()->txid()) >= txid; });
  }

  std::deque<TestJournalNode> nodes_;
  Config config_;
};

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

TEST_F(QuorumTest, AWriterOutlastsARestartOfAllJournalNodes) {
  TestWriter writer(config_);
  writer.Commit("before");
  for (TestJournalNode& node : nodes_) node.Stop();
  writer.Append("during");
  EXPECT_TRUE(writer.StallsOn(Code::kRetryLater, nodes_[2].address().ToString()));
  EXPECT_FALSE(writer.AllCommitted());

  for (TestJournalNode& node : nodes_) node.Start();
  writer.Commit("after");
  EXPECT_OK(writer.journal().CheckAvailable());
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre("before", "during", "after"));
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
  ASSERT_OK(config_.Set("dfs.qjournal.write-txns.timeout.ms", "200"));
  EXPECT_TRUE(TestWriter(config_).StallsOn(Code::kRetryLater, "did not answer in time"));
}

TEST_F(QuorumTest, AReturningJournalNodeCatchesUpFromTheOthersPastAPurge) {
  TestWriter writer(config_);
  writer.Commit("old");
  ASSERT_TRUE(Reaches(0, writer.committed()));
  nodes_[0].Stop();
  writer.Commit(Pattern(9 * kMiB));
  const TxId flushed = writer.committed();
  // More than the writer keeps in memory, and as much as an entry can hold.
  const std::string largest = Pattern(journal::kMaxPayloadBytes);
  writer.Commit(largest);
  writer.Commit("new");
  writer.journal().Purge(flushed);
  EXPECT_TRUE(Eventually([&] { return TxId(OutlineOf(1).at(0).txid()) == flushed; }));

  nodes_[0].Start();
  ASSERT_TRUE(Reaches(0, writer.committed()));
  EXPECT_EQ(TxId(OutlineOf(0).at(0).txid()), flushed);
  const auto held = Must(nodes_[0].Call(ReadRequest(1, flushed.value() + 1, 5), "ns"));
  EXPECT_TRUE(held.batch().entries().at(0).payload() == largest);
}

TEST_F(QuorumTest, ANewWriterFencesTheOldOne) {
  TestWriter old_writer(config_);
  old_writer.Commit("first");
  TestWriter new_writer(config_);
  new_writer.Commit("second");

  // It is refused, unless it has yet to learn that it is deposed.
  std::ignore = old_writer.journal().Append("fenced");
  EXPECT_FAILS(old_writer.Ending(), Code::kStandby, "epoch 2 replaces 1");
  EXPECT_TRUE(old_writer.deposed());

  old_writer.NewTerm(old_writer.committed());
  EXPECT_THAT(old_writer.Replayed(), ElementsAre("second"));
  EXPECT_FAILS(new_writer.Ending(), Code::kStandby, "epoch 3 replaces 2");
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

TEST_F(QuorumTest, AWipedForeignOrDamagedJournalNodeDoesNotVote) {
  nodes_[2].Stop();
  TestWriter(config_).Commit("entry");
  const std::string journal = nodes_[1].edits_directory() + "/ns";

  nodes_[1].Stop();
  FlipBit(SegmentFile(journal, 1), 515);
  nodes_[1].Start();
  TestWriter writer(config_);
  EXPECT_TRUE(writer.StallsOn(Code::kRetryLater, "is damaged"));

  nodes_[1].Stop();
  ASSERT_OK(LocalDisk().Remove(journal));
  nodes_[1].Start();
  EXPECT_TRUE(writer.StallsOn(Code::kRetryLater, "is not formatted"));

  quorum::Request format;
  format.set_cluster_id("other");
  format.mutable_format();
  ASSERT_OK(nodes_[1].Call(format, "ns"));
  EXPECT_TRUE(writer.StallsOn(Code::kRetryLater, "belongs to cluster other"));

  nodes_[2].Start();
  EXPECT_THAT(writer.Replayed(), ElementsAre("entry"));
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

TEST_F(QuorumTest, FormattingErasesNothingUnlessAllAnswer) {
  TestWriter(config_).Commit("entry");
  nodes_[1].Stop();
  ASSERT_OK(config_.Set("dfs.qjournal.start-segment.timeout.ms", "300"));
  const Result<void> formatted = journal::Format(config_, LocalDisk(), kCluster);
  ASSERT_FALSE(formatted);
  EXPECT_THAT(formatted.error().message(), testing::HasSubstr(nodes_[1].address().ToString()));
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre("entry"));
}

}  // namespace
}  // namespace weft::test
