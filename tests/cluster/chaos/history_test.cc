#include "cluster/chaos/history.h"

#include "support/results.h"

namespace weft::test::chaos {
namespace {

class HistoryCheck : public testing::Test {
 protected:
  /// A call that client 0 makes from start to end.
  Result<void> Whole(const Call& call, const std::string& answer) {
    history_.Start(0, call);
    return history_.End(0, answer);
  }

  static void ExpectRejected(const Result<void>& verdict) {
    EXPECT_FAILS(verdict, Code::kIo, "no order of the calls");
  }

  History history_;
};

TEST_F(HistoryCheck, AcceptsOverlappingCallsInEitherOrder) {
  history_.Start(1, {Verb::kCreate, "a", "f1"});
  history_.Start(2, {Verb::kCreate, "a", "f2"});
  EXPECT_OK(Whole({Verb::kStat, "a"}, kAbsent));
  EXPECT_OK(Whole({Verb::kStat, "a"}, "f2"));
  EXPECT_OK(history_.End(1, kTaken));
  EXPECT_OK(history_.End(2, kDone));
  EXPECT_OK(Whole({Verb::kRename, "a", "b"}, kDone));
  EXPECT_OK(Whole({Verb::kList}, "[b=f2]"));
}

TEST_F(HistoryCheck, RejectsAStaleReadOrALostEditForGood) {
  EXPECT_OK(Whole({Verb::kMkdir, "a", "d1"}, kDone));
  ExpectRejected(Whole({Verb::kStat, "a"}, kAbsent));
  ExpectRejected(Whole({Verb::kStat, "a"}, "d1"));
}

TEST_F(HistoryCheck, RejectsAReadOfAnEditThatWasNeverCommitted) {
  history_.Start(1, {Verb::kCreate, "a", "f1"});
  EXPECT_OK(Whole({Verb::kList}, "[a=f1]"));
  EXPECT_OK(Whole({Verb::kList}, "[]"));
  ExpectRejected(history_.End(1, kDone));
}

TEST_F(HistoryCheck, AWithdrawnReadHidesNothing) {
  history_.Start(1, {Verb::kStat, "a"});
  EXPECT_OK(Whole({Verb::kMkdir, "a", "d1"}, kDone));
  EXPECT_OK(Whole({Verb::kStat, "a"}, kAbsent));
  history_.Withdraw(1);
  ExpectRejected(Whole({Verb::kStat, "a"}, "d1"));
}

TEST_F(HistoryCheck, RejectsTwoWinners) {
  history_.Start(1, {Verb::kCreate, "a", "f1"});
  EXPECT_OK(Whole({Verb::kCreate, "a", "f2"}, kDone));
  ExpectRejected(history_.End(1, kDone));
}

TEST_F(HistoryCheck, RejectsARetryThatMeetsItsOwnEffect) {
  EXPECT_OK(Whole({Verb::kCreate, "a", "f1"}, kDone));
  ExpectRejected(Whole({Verb::kRename, "a", "b"}, kAbsent));
}

TEST_F(HistoryCheck, RejectsADeleteThatHappensTwice) {
  EXPECT_OK(Whole({Verb::kCreate, "a", "f1"}, kDone));
  history_.Start(1, {Verb::kDelete, "a"});
  EXPECT_OK(Whole({Verb::kCreate, "a", "f2"}, kDone));
  EXPECT_OK(history_.End(1, kDone));
  ExpectRejected(Whole({Verb::kList}, "[]"));
}

TEST_F(HistoryCheck, RejectsAMkdirThatHappenedTwice) {
  history_.Start(1, {Verb::kMkdir, "a", "d1"});
  EXPECT_OK(Whole({Verb::kRename, "a", "b"}, kDone));
  EXPECT_OK(history_.End(1, kDone));
  ExpectRejected(Whole({Verb::kStat, "a"}, "d1"));
}

}  // namespace
}  // namespace weft::test::chaos
