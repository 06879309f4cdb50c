#include "journal/segment_log.h"

#include "support/faulty_disk.h"
#include "support/pattern.h"
#include "support/temp_dir.h"
#include "unit/journal/files.h"
#include "unit/quorum/batches.h"

namespace weft::test {
namespace {

using journal::kSectorBytes;
using journal::SegmentLog;
using testing::ElementsAre;
using testing::IsEmpty;

// Three batches of one sector fill a segment of this size.
constexpr std::uint64_t kTinySegment = 4 * kSectorBytes;

class SegmentLogTest : public testing::Test {
 protected:
  SegmentLogTest() {
    Must(SegmentLog::Format(disk_, directory_.path(), {}));
    Must(Reopen());
  }

  Result<void> Reopen() {
    log_.reset();
    cut_ = {};
    const auto on_cut = [this](const journal::Tail& tail) {
      cut_ = tail;
      return Result<void>();
    };
    ASSIGN_OR_RETURN(log_, SegmentLog::Open(disk_, directory_.path(), on_cut, segment_bytes_));
    return {};
  }

  void UseTinySegments() {
    segment_bytes_ = kTinySegment;
    Must(Reopen());
  }

  Result<void> Add(const std::string& payload) {
    return log_->Write(MakeBatch(log_->outline().last(), 1, {payload}));
  }

  void AddNumbered(int count) {
    for (int i = 0; i < count; ++i) {
      Must(Add(std::to_string(log_->outline().last().txid.Next().value())));
    }
  }

  std::vector<std::string> All() const {
    const quorum::Outline& outline = log_->outline();
    if (outline.base() == outline.last()) return {};
    return Payloads(Must(log_->Read(outline.base().txid.Next(), outline.last().txid)));
  }

  std::string Segment(std::uint64_t number) const { return SegmentFile(directory_.path(), number); }

  TempDir directory_;
  FaultyDisk disk_;
  std::uint64_t segment_bytes_ = journal::kSegmentBytes;
  std::unique_ptr<SegmentLog> log_;
  journal::Tail cut_;
};

TEST_F(SegmentLogTest, EveryChangeIsSyncedAndSurvivesARestart) {
  UseTinySegments();
  for (int i = 0; i < 8; ++i) {
    AddNumbered(1);
    EXPECT_THAT(disk_.Unsynced(), IsEmpty());
  }
  ASSERT_OK(log_->Purge(TxId(4)));
  EXPECT_THAT(disk_.Unsynced(), IsEmpty());
  ASSERT_OK(Reopen());
  EXPECT_FALSE(cut_.torn);
  EXPECT_THAT(All(), ElementsAre("4", "5", "6", "7", "8"));
}

TEST_F(SegmentLogTest, ReadsAnyRangeInBoundedPieces) {
  ASSERT_OK(log_->Write(MakeBatch({}, 1, {"a", "b", "c"})));
  ASSERT_OK(log_->Write(MakeBatch(At(1, 3), 2, {"d", Pattern(2 * kMiB), "f"})));
  const quorum::Batch middle = Must(log_->Read(TxId(2), TxId(4)));
  EXPECT_EQ(quorum::FromProto(middle.previous()), At(1, 1));
  EXPECT_THAT(Payloads(middle), ElementsAre("b", "c", "d"));
  EXPECT_EQ(quorum::EndOf(Must(log_->Read(TxId(1), TxId(6)))), At(2, 5));
}

TEST_F(SegmentLogTest, ABatchSupersedesEntriesOfEarlierSegments) {
  UseTinySegments();
  ASSERT_OK(log_->Write(MakeBatch({}, 1, {"1", "2"})));
  AddNumbered(5);
  ASSERT_OK(log_->Write(MakeBatch(At(1, 1), 2, {"x"})));
  ASSERT_OK(log_->Write(MakeBatch(At(2, 2), 2, {"y"})));
  ASSERT_OK(Reopen());
  EXPECT_THAT(All(), ElementsAre("1", "x", "y"));

  ASSERT_OK(log_->Purge(TxId(1)));
  ASSERT_OK(Reopen());
  EXPECT_EQ(log_->outline().base(), At(1, 1));
  EXPECT_THAT(All(), ElementsAre("x", "y"));
}

TEST_F(SegmentLogTest, StartsAnewPastAGap) {
  AddNumbered(2);
  ASSERT_OK(log_->Write(MakeBatch(At(3, 90), 3, {"91"})));
  ASSERT_OK(Reopen());
  EXPECT_EQ(log_->outline().base(), At(3, 90));
  EXPECT_THAT(All(), ElementsAre("91"));
}

TEST_F(SegmentLogTest, WhatANewStartLeavesBehindGoesUnasked) {
  UseTinySegments();
  AddNumbered(6);
  ASSERT_OK(log_->Write(MakeBatch(At(1, 90), 1, {"91"})));
  AddNumbered(1);
  ASSERT_OK(log_->Purge(TxId()));
  EXPECT_FALSE(Must(disk_.Exists(Segment(2))));
  ASSERT_OK(Reopen());
  EXPECT_THAT(All(), ElementsAre("91", "92"));
}

// The batch under test takes sectors 2 to 4, and its end mark sector 5.
class TornWriteTest : public SegmentLogTest {
 protected:
  static constexpr std::size_t kStart = 2 * kSectorBytes;
  static constexpr std::size_t kMark = 5 * kSectorBytes;

  TornWriteTest() {
    Must(Add("safe"));
    before_ = Contents(Segment(1));
    Must(Add(payload_));
    after_ = Contents(Segment(1));
  }

  void ExpectRecoveryFrom(const std::string& contents) {
    SetContents(Segment(1), contents);
    const std::size_t body_end = after_.find(payload_) + payload_.size();
    const bool whole = contents.compare(0, body_end, after_, 0, body_end) == 0;
    std::vector<std::string> expected = {"safe"};
    if (whole) expected.push_back(payload_);

    ASSERT_OK(Reopen());
    EXPECT_EQ(All(), expected);
    const bool untouched =
        contents.compare(kStart, kSectorBytes, before_, kStart, kSectorBytes) == 0;
    EXPECT_TRUE(whole || untouched || cut_.torn) << "a batch was cut in silence";

    ASSERT_OK(Add("next"));
    ASSERT_OK(Reopen());
    expected.emplace_back("next");
    EXPECT_EQ(All(), expected);
    EXPECT_FALSE(cut_.torn);
  }

  const std::string payload_ = Pattern(1300);
  std::string before_;
  std::string after_;
};

TEST_F(TornWriteTest, AnyPrefixOfAWriteIsAllOrNothing) {
  // In each field of the header, in the body, at and around sectors, in the padding and the mark.
  for (const std::size_t written : {0,   1,   9,    13,   17,   27,   35,   39,   40,   41,  511,
                                    512, 513, 1024, 1300, 1400, 1536, 1537, 1575, 1576, 2048}) {
    SCOPED_TRACE(written);
    ExpectRecoveryFrom(after_.substr(0, kStart + written) + before_.substr(kStart + written));
    ExpectRecoveryFrom(after_.substr(0, kStart + written + 1));
  }
}

TEST_F(TornWriteTest, AnySubsetOfItsSectorsIsAllOrNothing) {
  for (unsigned subset = 0; subset < 16; ++subset) {
    SCOPED_TRACE(subset);
    std::string contents = before_;
    for (unsigned sector = 0; sector < 4; ++sector) {
      const std::size_t offset = kStart + (sector * kSectorBytes);
      if ((subset >> sector) % 2 == 1) {
        contents.replace(offset, kSectorBytes, after_, offset, kSectorBytes);
      }
    }
    ExpectRecoveryFrom(contents);
  }
}

TEST_F(TornWriteTest, RotInTheLastBatchIsReportedWithItsExtentIfThatSurvives) {
  FlipBit(Segment(1), kStart + 100);
  ASSERT_OK(Reopen());
  EXPECT_TRUE(cut_.torn);
  EXPECT_EQ(cut_.reached, At(1, 2));

  SetContents(Segment(1), after_);
  FlipBit(Segment(1), kStart + 30);
  ASSERT_OK(Reopen());
  EXPECT_TRUE(cut_.torn);
  EXPECT_EQ(cut_.reached, std::nullopt);
}

TEST_F(TornWriteTest, DamageThatTakesLaterBatchesTooIsReportedWithNoExtent) {
  AddNumbered(2);
  std::string contents = Contents(Segment(1));
  // One block of the disk, from inside the batch to past the last end mark.
  contents.replace(kStart + kSectorBytes, 4 * kKiB, 4 * kKiB, '\0');
  SetContents(Segment(1), contents);
  ASSERT_OK(Reopen());
  EXPECT_THAT(All(), ElementsAre("safe"));
  EXPECT_TRUE(cut_.torn);
  EXPECT_EQ(cut_.reached, std::nullopt);
}

TEST_F(TornWriteTest, NothingIsCutUntilTheCutIsRemembered) {
  FlipBit(Segment(1), kMark - 400);
  const auto forgetful = [](const journal::Tail&) -> Result<void> {
    return Fail(Code::kIo, "cannot remember");
  };
  EXPECT_FAILS(SegmentLog::Open(disk_, directory_.path(), forgetful), Code::kIo, "remember");
  ASSERT_OK(Reopen());
  EXPECT_TRUE(cut_.torn);
}

TEST_F(SegmentLogTest, RotBeforeTheLastBatchIsDamageAndIsLeftInPlace) {
  UseTinySegments();
  AddNumbered(5);
  // The newest segment's header, and a batch's header and body.
  for (const std::size_t offset : {20, 515, 555}) {
    SCOPED_TRACE(offset);
    FlipBit(Segment(2), offset);
    EXPECT_FAILS(Reopen(), Code::kChecksum, "damaged");
    FlipBit(Segment(2), offset);
    ASSERT_OK(Reopen());
    EXPECT_EQ(All().size(), 5);
  }
}

TEST_F(SegmentLogTest, OpeningLeavesRotInAnOlderSegmentToReadsAndChecks) {
  UseTinySegments();
  AddNumbered(5);
  // Its header, and the header and body of its first and its last batch.
  for (const std::size_t offset : {3, 515, 555, 1540, 1580}) {
    SCOPED_TRACE(offset);
    FlipBit(Segment(1), offset);
    ASSERT_OK(Reopen());
    EXPECT_EQ(log_->outline().last(), At(1, 5));
    EXPECT_FAILS(log_->Check(1), Code::kChecksum, "damaged");
    EXPECT_FAILS(log_->Read(TxId(1), TxId(5)), Code::kChecksum, "damaged");
    EXPECT_THAT(Payloads(Must(log_->Read(TxId(4), TxId(5)))), ElementsAre("4", "5"));
    FlipBit(Segment(1), offset);
    EXPECT_OK(log_->Check(1));
    EXPECT_EQ(All().size(), 5);
  }
}

TEST_F(SegmentLogTest, AHeaderMayOutgrowItsSector) {
  UseTinySegments();
  for (std::uint64_t epoch = 1; epoch <= 150; ++epoch) {
    ASSERT_OK(log_->Write(MakeBatch(log_->outline().last(), epoch, {std::to_string(epoch)})));
  }
  ASSERT_OK(Reopen());
  EXPECT_EQ(log_->outline().At(TxId(70)), At(70, 70));
  EXPECT_EQ(All().size(), 150);
}

TEST_F(SegmentLogTest, AMillionEntriesOpenWithoutTheirSegments) {
  const std::vector<std::string> payloads(10'000, std::string(30, 'x'));
  quorum::Batch batch = MakeBatch({}, 1, payloads);
  for (int i = 0; i < 100; ++i) {
    *batch.mutable_previous() = quorum::ToProto(log_->outline().last());
    ASSERT_OK(log_->Write(batch));
  }
  ASSERT_GT(log_->newest(), 3);
  for (std::uint64_t number = 1; number < log_->newest(); ++number)
    SetContents(Segment(number), "");
  ASSERT_OK(Reopen());
  EXPECT_EQ(log_->outline().base(), At(0, 0));
  EXPECT_EQ(log_->outline().last(), At(1, 1'000'000));
}

TEST_F(SegmentLogTest, ASealIsWrittenOnceAndHoldsNoEntry) {
  UseTinySegments();
  for (int i = 0; i < 4; ++i) {
    AddNumbered(1);
    ASSERT_OK(log_->Seal());
    EXPECT_THAT(disk_.Unsynced(), IsEmpty());
  }
  const std::string sealed = Contents(Segment(3));
  ASSERT_OK(log_->Seal());
  ASSERT_OK(Reopen());
  ASSERT_OK(log_->Seal());
  EXPECT_TRUE(Contents(Segment(3)) == sealed);
  EXPECT_THAT(All(), ElementsAre("1", "2", "3", "4"));

  FlipBit(Segment(3), (2 * kSectorBytes) + 42);
  ASSERT_OK(Reopen());
  EXPECT_EQ(cut_.reached, At(1, 4));
  EXPECT_THAT(All(), ElementsAre("1", "2", "3", "4"));
}

TEST_F(SegmentLogTest, AWriteThatTheDiskDroppedIsDamage) {
  const std::string empty = Contents(Segment(1));
  AddNumbered(2);
  SetContents(Segment(1),
              empty.substr(0, 2 * kSectorBytes) + Contents(Segment(1)).substr(2 * kSectorBytes));
  EXPECT_FAILS(Reopen(), Code::kChecksum, "at byte 512");
}

TEST_F(SegmentLogTest, AMissingSegmentIsDamage) {
  UseTinySegments();
  AddNumbered(7);
  for (const std::uint64_t number : {2, 3}) {
    const std::string contents = Contents(Segment(number));
    ASSERT_OK(disk_.Remove(Segment(number)));
    EXPECT_FAILS(Reopen(), Code::kChecksum, "a segment is missing");
    SetContents(Segment(number), contents);
    ASSERT_OK(Reopen());
  }
}

TEST_F(SegmentLogTest, ASegmentThatWasBegunInACrashIsMissedToo) {
  UseTinySegments();
  AddNumbered(3);
  const std::string unmarked = Contents(Segment(1));
  AddNumbered(1);
  SetContents(Segment(1), unmarked);
  SetContents(Segment(2), Contents(Segment(2)).substr(0, kSectorBytes));
  ASSERT_OK(Reopen());
  AddNumbered(1);
  ASSERT_OK(disk_.Remove(Segment(2)));
  EXPECT_FAILS(Reopen(), Code::kChecksum, "a segment is missing");
}

TEST_F(SegmentLogTest, RotAfterOpeningFailsTheRead) {
  AddNumbered(2);
  FlipBit(Segment(1), 555);
  EXPECT_FAILS(log_->Read(TxId(1), TxId(2)), Code::kChecksum, "at byte 512");
}

TEST_F(SegmentLogTest, StaleBatchesOfARecycledSegmentDoNotComeBack) {
  UseTinySegments();
  AddNumbered(6);
  const std::string stale = Contents(Segment(1));
  ASSERT_OK(log_->Purge(TxId(3)));
  ASSERT_OK(Add("7"));
  std::string recycled = Contents(Segment(3));
  ASSERT_EQ(recycled.substr(3 * kSectorBytes), stale.substr(3 * kSectorBytes));

  // As if the end mark had not reached the disk, leaving a well-formed old batch in its place.
  recycled.replace(2 * kSectorBytes, kSectorBytes, stale, 2 * kSectorBytes, kSectorBytes);
  SetContents(Segment(3), recycled);
  ASSERT_OK(Reopen());
  EXPECT_THAT(All(), ElementsAre("4", "5", "6", "7"));
}

TEST_F(SegmentLogTest, PurgingBoundsTheFiles) {
  UseTinySegments();
  AddNumbered(60);
  ASSERT_OK(log_->Purge(TxId(60)));
  EXPECT_EQ(Must(disk_.List(directory_.path())).size(), 1 + 8);
  EXPECT_THAT(All(), ElementsAre("58", "59", "60"));
}

TEST_F(SegmentLogTest, AFailedWriteLeavesNoTraceAndCanBeTriedAgain) {
  UseTinySegments();
  // Within a segment, on growing one and on starting one.
  std::vector<std::string> expected;
  for (const std::size_t size : {10, 300'000, 10, 10}) {
    const std::string payload = Pattern(size, expected.size());
    disk_.SetFull(true);
    EXPECT_FAILS(Add(payload), Code::kNoSpace, directory_.path());
    disk_.SetFull(false);
    disk_.SetSyncsFail(true);
    EXPECT_FAILS(Add(payload), Code::kIo, directory_.path());
    disk_.SetSyncsFail(false);
    EXPECT_EQ(All(), expected);
    if (expected.size() % 2 == 0) {
      ASSERT_OK(Reopen());
      EXPECT_EQ(All(), expected);
    }
    ASSERT_OK(Add(payload));
    expected.push_back(payload);
  }
  ASSERT_OK(Reopen());
  EXPECT_EQ(All(), expected);
}

}  // namespace
}  // namespace weft::test
