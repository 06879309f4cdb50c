#include "journal/journal.h"
#include "journal/segment.h"
#include "support/eventually.h"
#include "support/faulty_disk.h"
#include "support/pattern.h"
#include "support/temp_dir.h"
#include "unit/journal/files.h"
#include "unit/journal/test_writer.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

class EmbeddedTest : public testing::Test {
 protected:
  EmbeddedTest() {
    Must(config_.Set("dfs.namenode.name.dir", directory_.path()));
    Must(journal::Format(config_, LocalDisk(), kCluster));
  }

  auto Open(const std::string& cluster_id) const {
    return journal::Journal::Open(config_, LocalDisk(), SystemClock(), cluster_id);
  }

  TempDir directory_;
  Config config_;
};

TEST_F(EmbeddedTest, ReplaysWhatFollowsTheAppliedTxid) {
  Position applied;
  {
    TestWriter writer(config_);
    writer.Commit("applied");
    applied = writer.position();
    writer.Append("");
    writer.Commit("last");
  }
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre("applied", "", "last"));
  EXPECT_THAT(TestWriter(config_, {.applied = applied}).Replayed(), ElementsAre("", "last"));
}

TEST_F(EmbeddedTest, FormattingErasesTheJournalAndNothingElse) {
  TestWriter(config_).Commit("old");
  SetContents(directory_ / "journal/notes", "mine");
  EXPECT_TRUE(Must(journal::IsFormatted(config_, LocalDisk())));
  ASSERT_OK(journal::Format(config_, LocalDisk(), kCluster));
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre());
  EXPECT_EQ(Contents(directory_ / "journal/notes"), "mine");
}

TEST_F(EmbeddedTest, OpensOnlyItsOwnFormattedIdleJournal) {
  EXPECT_FAILS(Open("other"), Code::kInvalidArgument, "belongs to cluster");
  {
    const TestWriter writer(config_);
    EXPECT_FAILS(Open(kCluster), Code::kAlreadyExists, directory_.path());
    EXPECT_FAILS(journal::Format(config_, LocalDisk(), kCluster), Code::kAlreadyExists, "");
  }
  ASSERT_OK(config_.Set("dfs.namenode.edits.dir", directory_ / "elsewhere"));
  EXPECT_FALSE(Must(journal::IsFormatted(config_, LocalDisk())));
  EXPECT_FAILS(Open(kCluster), Code::kNotFound, "elsewhere/journal is not formatted");
}

TEST_F(EmbeddedTest, WaitsOutAFullDisk) {
  FaultyDisk disk;
  {
    TestWriter writer(config_, {.disk = &disk});
    writer.Commit("before");
    disk.SetFull(true);
    writer.Append("during");
    EXPECT_TRUE(writer.StallsOn(Code::kNoSpace, directory_.path()));
    EXPECT_FALSE(writer.AllCommitted());
    disk.SetFull(false);
    writer.Commit("after");
    EXPECT_OK(writer.journal().CheckAvailable());
  }
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre("before", "during", "after"));
}

TEST_F(EmbeddedTest, StartsAfterATornWrite) {
  TestWriter(config_).Commit("torn");
  const std::string segment = SegmentFile(directory_ / "journal", 1);
  SetContents(segment, Contents(segment).substr(0, Contents(segment).find("torn")));
  TestWriter(config_).Commit("next");
  EXPECT_THAT(TestWriter(config_).Replayed(), ElementsAre("next"));
}

TEST_F(EmbeddedTest, RotInTheLastEditOfAnIdleJournalIsNotTakenForATornWrite) {
  const std::string segment = SegmentFile(directory_ / "journal", 1);
  {
    TestWriter writer(config_);
    writer.Commit("acknowledged");
    const std::size_t start = Contents(segment).find("acknowledged");
    // Only the end mark of a seal lies so far behind the edit.
    const std::size_t far = RoundUp(start, journal::kSectorBytes) + journal::kSectorBytes;
    ASSERT_TRUE(Eventually(
        [&] { return Contents(segment).find_first_not_of('\0', far) != std::string::npos; }));
  }
  FlipBit(segment, Contents(segment).find("acknowledged"));
  EXPECT_FAILS(Open(kCluster), Code::kChecksum, "is damaged");
}

TEST_F(EmbeddedTest, RotInAnOlderSegmentStopsOnlyARunThatNeedsIt) {
  Position applied;
  {
    TestWriter writer(config_);
    writer.Commit(Pattern(9 * kMiB));
    applied = writer.position();
    writer.Commit("last");
  }
  FlipBit(SegmentFile(directory_ / "journal", 1), kMiB);
  EXPECT_FAILS(TestWriter(config_).Ending(), Code::kChecksum, "is damaged");
  EXPECT_THAT(TestWriter(config_, {.applied = applied}).Replayed(), ElementsAre("last"));
}

TEST_F(EmbeddedTest, StartsAtTheBaseThatItWasFormattedWith) {
  ASSERT_OK(journal::Format(config_, LocalDisk(), kCluster, At(3, 70), Epoch(40)));
  {
    TestWriter writer(config_, {.applied = At(3, 70)});
    writer.Commit("next");
    EXPECT_EQ(writer.position(), At(41, 72));
    EXPECT_TRUE(writer.journal().HoldsLease());
  }
  const TestWriter behind(config_, {.applied = At(3, 69)});
  EXPECT_FALSE(behind.Ending());
  EXPECT_EQ(behind.ended_as(), journal::Ending::kPurged);
}

TEST_F(EmbeddedTest, HasNoMembersToChange) {
  TestWriter writer(config_);
  writer.Replayed();
  Result<void> outcome;
  writer.journal().AddMember({"127.0.0.1", 1}, [&](const Result<void>& done) { outcome = done; });
  EXPECT_FAILS(outcome, Code::kUnsupported, "embedded");
}

TEST_F(EmbeddedTest, RefusesALeaseOutOfRange) {
  ASSERT_OK(config_.Set("weft.journal.lease", "10ms"));
  EXPECT_FAILS(Open(kCluster), Code::kInvalidArgument, "weft.journal.lease is 10 ms");
}

TEST_F(EmbeddedTest, RefusesAnOversizedEntryWithoutSpendingATxid) {
  TestWriter writer(config_);
  writer.Commit("first");
  EXPECT_FAILS(writer.journal().Append(std::string(journal::kMaxPayloadBytes + 1, 'x')),
               Code::kInvalidArgument, "limit");
  writer.Commit("second");
}

TEST_F(EmbeddedTest, AFailedReplayEndsTheTerm) {
  TestWriter(config_).Commit(TestWriter::kPoison);
  TestWriter writer(config_);
  EXPECT_FAILS(writer.Ending(), Code::kIo, "poisoned");
  EXPECT_EQ(writer.ended_as(), journal::Ending::kFailed);
  EXPECT_FAILS(writer.journal().Append("late"), Code::kStandby, "writer");
}

}  // namespace
}  // namespace weft::test
