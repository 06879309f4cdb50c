#include "namenode/blocks/recovery/ruling.h"

#include <gmock/gmock.h>

#include <random>

#include "ec/geometry.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Testimonies = std::vector<Testimony>;
using enum Testimony::Kind;

constexpr GenerationStamp kWritersStamp{1001};

Testimony Said(Testimony::Kind kind, std::uint64_t length = 0) {
  return {.from_target = true, .kind = kind, .stamp = kWritersStamp, .length = length};
}

Testimony OutsiderSaid(Testimony::Kind kind, std::uint64_t length) {
  return {.kind = kind, .stamp = kWritersStamp, .length = length};
}

class ReplicaRuling : public testing::Test {
 protected:
  std::optional<Ruling> Rule(const Testimonies& said, Duration waited = {}) const {
    return RuleOnReplicas(order_, said, waited);
  }
  void Reopen(std::uint64_t length) { order_.row.length = order_.reopened_bytes = length; }

  RecoveryOrder order_{.row = {.stamp = kWritersStamp}, .stamp = kWritersStamp.Next()};
};

TEST_F(ReplicaRuling, TheShortestOpenReplicaDecidesAndAllAreKept) {
  const auto ruling =
      Rule({Said(kBeingWritten, 300), Said(kBeingWritten, 200), Said(kRestarted, 250)});
  EXPECT_EQ(ruling.value().length, 200);
  EXPECT_THAT(ruling->keepers, ElementsAre(0, 1, 2));
}

TEST_F(ReplicaRuling, AFinalizedReplicaBeatsShorterOpenOnes) {
  const auto ruling =
      Rule({Said(kBeingWritten, 300), Said(kBeingWritten, 200), Said(kFinalized, 300)});
  EXPECT_EQ(ruling.value().length, 300);
  EXPECT_THAT(ruling->keepers, ElementsAre(0, 2));
}

TEST_F(ReplicaRuling, ARestartedReplicaNeverShortensTheBlock) {
  EXPECT_EQ(Rule({Said(kRestarted, 100), Said(kBeingWritten, 200)}).value().length, 200);
  EXPECT_EQ(Rule({Said(kRestarted, 100), Said(kRestarted, 200)}).value().length, 200);
}

TEST_F(ReplicaRuling, OneIntactReplicaMakesSilentOnesNeedless) {
  EXPECT_EQ(Rule({Said(kSilent), Said(kSilent), Said(kBeingWritten, 7)}).value().length, 7);
  EXPECT_EQ(Rule({Said(kSilent), Said(kBeingWritten, 0)}).value().length, 0);
}

TEST_F(ReplicaRuling, SilenceAndLostDisksProveNothingHoweverLong) {
  EXPECT_FALSE(Rule({Said(kSilent), Said(kSilent)}, std::chrono::days(9)));
  EXPECT_FALSE(Rule({Said(kSilent), Said(kDiskLost), Said(kDiskLost)}, std::chrono::days(9)));
}

TEST_F(ReplicaRuling, ASilentNodeIsAwaitedWhileItMayHoldMore) {
  for (const Testimony& weak : {Said(kRestarted, 100), Said(kNoReplica)}) {
    order_.row.length = 0;
    EXPECT_FALSE(Rule({weak, Said(kSilent)}));
    EXPECT_EQ(Rule({weak, Said(kSilent)}, kPatienceInDoubt).value().length, weak.length);
    order_.row.length = 150;
    EXPECT_FALSE(Rule({weak, Said(kSilent)}, kPatienceInDoubt));
    EXPECT_EQ(Rule({weak, Said(kSilent)}, kPatienceAfterLoss).value().length, weak.length);
  }
}

TEST_F(ReplicaRuling, LostDisksAreAwaitedIfNoOtherHasWhatWasSynced) {
  EXPECT_FALSE(Rule({Said(kDiskLost), Said(kDiskLost)}, kPatienceInDoubt));
  EXPECT_EQ(Rule({Said(kDiskLost), Said(kRestarted, 5)}).value().length, 5);
}

TEST_F(ReplicaRuling, ABlockThatNoTargetEverGotIsDropped) {
  EXPECT_EQ(Rule({Said(kNoReplica), Said(kNoReplica), Said(kDiskLost)}).value().length, 0);
}

TEST_F(ReplicaRuling, AHolderThatMissedAnAppendUnderTheSameStampDoesNotUndoIt) {
  Reopen(100);
  const Testimony missed = OutsiderSaid(kFinalized, 100);
  EXPECT_EQ(Rule({Said(kBeingWritten, 150), missed}).value().length, 150);
  EXPECT_FALSE(Rule({Said(kSilent), Said(kNoReplica), missed}, std::chrono::days(9)));
  EXPECT_THAT(Rule({Said(kDiskLost), missed}, kPatienceAfterLoss).value().keepers, ElementsAre(1));
}

TEST_F(ReplicaRuling, DurableBytesThatAreGoneLeaveAMissingBlockAndNotAShorterFile) {
  order_.row.length = 70;
  EXPECT_EQ(Rule({Said(kDiskLost)}, kPatienceAfterLoss).value().length, 70);
  Reopen(100);
  const auto ruling = Rule({Said(kNoReplica), Said(kRestarted, 40)});
  EXPECT_EQ(ruling.value().length, 100);
  EXPECT_THAT(ruling->keepers, IsEmpty());
}

TEST_F(ReplicaRuling, ATruncationKeepsOnlyTheReplicasThatWereChosenForIt) {
  Reopen(60);
  order_.truncating = true;
  const auto ruling =
      Rule({Said(kFinalized, 100), Said(kFinalized, 60), OutsiderSaid(kFinalized, 100)});
  EXPECT_EQ(ruling.value().length, 60);
  EXPECT_THAT(ruling->keepers, ElementsAre(0, 1));
}

// RS-3-2 with cells of 10 bytes.
class GroupRuling : public testing::Test {
 protected:
  std::optional<Ruling> Rule(Testimonies said, Duration waited = {}) const {
    for (int index = 0; index < std::ssize(said); ++index) said[index].index = index;
    return RuleOnGroup(order_, said, waited);
  }
  static Testimony Open(std::uint64_t length) { return Said(kBeingWritten, length); }
  static Testimony Done(std::uint64_t length) { return Said(kFinalized, length); }

  // What an index may say once its writer has produced `produced` bytes of it.
  static Testimony Draw(std::mt19937& dice, std::uint64_t produced, bool closing) {
    switch (dice() % 6) {
      case 0:
        return Said(kSilent);
      case 1:
        return Said(dice() % 2 == 0 ? kRestarted : kBeingWritten, dice() % (produced + 1));
      case 2:
        return Open(produced);
      default:
        return produced == 0 ? Said(kNoReplica)
                             : Said(closing ? kFinalized : kBeingWritten, produced);
    }
  }

  const EcPolicy policy_{.codec = "rs", .data_units = 3, .parity_units = 2, .cell_bytes = 10};
  RecoveryOrder order_{.row = {.stamp = kWritersStamp, .layout = {.policy = policy_}},
                       .stamp = kWritersStamp.Next()};
};

TEST_F(GroupRuling, TheStripesWithEnoughCellsAreKept) {
  const auto ruling = Rule({Open(35), Open(30), Open(14), Open(20), Open(10)});
  EXPECT_EQ(ruling.value().length, 60);
  EXPECT_THAT(ruling->keepers, ElementsAre(0, 1, 3));
}

TEST_F(GroupRuling, LessThanAStripeIsDroppedEvenWithADeadHolder) {
  const Testimony none = Said(kNoReplica);
  EXPECT_EQ(Rule({Open(10), Open(4), none, none, none}).value().length, 0);
  EXPECT_EQ(Rule({Open(10), Open(4), none, none, Said(kSilent)}).value().length, 0);
  const Testimonies doubtful{Open(10), Open(10), none, none, Said(kSilent)};
  EXPECT_FALSE(Rule(doubtful));
  EXPECT_EQ(Rule(doubtful, kPatienceInDoubt).value().length, 0);
}

TEST_F(GroupRuling, ThePaddingOfALastStripeIsNeverTakenForData) {
  EXPECT_EQ(Rule({Open(20), Open(15), Open(10), Open(20), Open(20)}).value().length, 30);
}

TEST_F(GroupRuling, AGroupThatItsWriterEndedKeepsItsLastBytes) {
  EXPECT_EQ(Rule({Done(20), Done(15), Said(kSilent), Open(20), Open(11)}).value().length, 45);
  const auto small = Rule({Said(kSilent), Said(kNoReplica), Said(kNoReplica), Done(4), Open(4)});
  EXPECT_EQ(small.value().length, 4);
  EXPECT_THAT(small->keepers, ElementsAre(3, 4));
}

TEST_F(GroupRuling, AnEarlierAttemptsCutIsNotTakenForTheWritersEnd) {
  Testimony cut = Done(10);
  cut.stamp = kWritersStamp.Next();
  EXPECT_EQ(Rule({Open(20), cut, Open(10), Open(20), Open(10)}).value().length, 30);
}

TEST_F(GroupRuling, SilentHoldersAreAwaitedWhileTheyAreNeeded) {
  const Testimony silent = Said(kSilent);
  EXPECT_FALSE(Rule({Open(50), Open(50), silent, silent, Said(kDiskLost)}, std::chrono::days(9)));
  const Testimonies one_short{Open(50), Open(50), Said(kRestarted, 10), silent, silent};
  EXPECT_EQ(Rule(one_short).value().length, 30);
  order_.row.length = 90;
  EXPECT_FALSE(Rule(one_short, std::chrono::days(9)));
}

TEST_F(GroupRuling, WhateverWasStoredOnlyWrittenBytesWithFittingParityAreKept) {
  std::mt19937 dice(1);
  int with_last_stripe = 0;
  for (int round = 0; round < 50'000; ++round) {
    const std::uint64_t written = dice() % 100;
    const bool closing = dice() % 2 == 0;
    const std::uint64_t encoded = closing ? written : written - (written % 30);
    Testimonies said;
    for (int index = 0; index < 5; ++index) {
      const std::uint64_t group_bytes = index < 3 ? written : encoded;
      said.push_back(Draw(dice, ec::InternalBlockBytes(policy_, group_bytes, index), closing));
    }
    const auto ruling = Rule(said);
    if (!ruling) continue;
    SCOPED_TRACE(round);
    ASSERT_LE(ruling->length, written);
    ASSERT_TRUE(ruling->length % 30 == 0 || (closing && ruling->length == written));
    ASSERT_GE(std::ssize(ruling->keepers), ec::NonEmptyDataBlocks(policy_, ruling->length));
    with_last_stripe += ruling->length % 30 != 0 ? 1 : 0;
  }
  EXPECT_GT(with_last_stripe, 1000);
}

}  // namespace
}  // namespace weft::namenode::test
