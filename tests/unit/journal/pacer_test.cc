#include "journal/pacer.h"

#include <gtest/gtest.h>

namespace weft::test {
namespace {

using std::chrono::microseconds;

class PacerTest : public testing::Test {
 protected:
  PacerTest() {
    // Peer 2 is the slowest.
    for (std::size_t peer = 0; peer < 3; ++peer) {
      pacer_.OnSend(peer, last_, now_);
      pacer_.OnAnswer(peer, true, now_ + microseconds(100 * (peer + 1)));
    }
  }

  void Append(int count) {
    for (int i = 0; i < count; ++i) pacer_.OnAppend(last_ = last_.Next());
  }

  bool Holds(std::size_t peer) { return pacer_.HoldUntil(peer, now_).has_value(); }

  void CommitThroughPeer0() {
    ASSERT_FALSE(Holds(0));
    pacer_.OnSend(0, last_, now_);
    now_ += microseconds(500);
    pacer_.OnAnswer(0, true, now_);
    pacer_.OnCommit(last_, now_);
  }

  Instant now_;
  TxId last_{1};
  journal::Pacer pacer_{last_};
};

TEST_F(PacerTest, ALoneWriterNeverWaits) {
  for (int i = 0; i < 5; ++i) {
    Append(1);
    CommitThroughPeer0();
  }
}

TEST_F(PacerTest, ACrowdFillsABatchButNotForLong) {
  Append(32);
  CommitThroughPeer0();
  Append(27);
  EXPECT_TRUE(Holds(0));
  Append(1);
  CommitThroughPeer0();

  Append(1);
  EXPECT_EQ(pacer_.HoldUntil(0, now_), now_ + journal::kMaxLinger);
  now_ += journal::kMaxLinger;
  CommitThroughPeer0();
  Append(1);
  EXPECT_FALSE(Holds(0));
}

TEST_F(PacerTest, OnlyTheEntriesThatStartOrFillABatchNeedALook) {
  Append(8);
  CommitThroughPeer0();
  for (const bool expected : {true, false, false, false, false, false, true}) {
    EXPECT_EQ(pacer_.OnAppend(last_ = last_.Next()), expected);
  }
}

TEST_F(PacerTest, TheSlowestVoterIsSparedForAWhile) {
  pacer_.ChooseSpares({0, 1, 2}, 2, now_);
  Append(1);
  EXPECT_FALSE(Holds(0));
  EXPECT_FALSE(Holds(1));
  EXPECT_TRUE(Holds(2));
  now_ += journal::kMaxHold;
  EXPECT_FALSE(Holds(2));
}

TEST_F(PacerTest, ASpareStepsInForAVoterThatFailsOrStalls) {
  pacer_.ChooseSpares({0, 1, 2}, 2, now_);
  Append(1);
  pacer_.OnSend(0, last_, now_);
  now_ += microseconds(900);
  ASSERT_TRUE(Holds(2));
  pacer_.ChooseSpares({0, 1, 2}, 2, now_);
  EXPECT_FALSE(Holds(2));

  pacer_.OnAnswer(1, false, now_);
  pacer_.OnAnswer(0, true, now_);
  Append(1);
  pacer_.OnCommit(TxId(2), now_);
  EXPECT_FALSE(Holds(0));
}

}  // namespace
}  // namespace weft::test
