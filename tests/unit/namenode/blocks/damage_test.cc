#include "repair_fixture.h"
#include "support/eventually.h"

namespace weft::namenode::test {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;
using weft::test::Eventually;

class DamageTest : public RepairFixture {
 protected:
  proto::TaskResult Blaming(int node, int index) const {
    proto::TaskResult result;
    proto::PiecePlace& place = *result.add_damaged();
    place.set_index(index);
    place.set_uuid(nodes_[node].uuid());
    place.set_disk_id(nodes_[node].disk_id());
    return result;
  }

  bool Records(const BlockRow& row, int index) const {
    return Eventually([&] { return RowOf(row.id).crcs[index] == CrcAt(index); });
  }

  /// Does the checks as time passes, and counts them by group.
  void Scan(Duration time, std::map<BlockId, int>& checks) {
    for (Duration passed{}; passed < time; passed += seconds(20)) {
      Wait(seconds(20));
      for (auto jobs = Jobs(); !jobs.empty(); jobs = Jobs()) {
        for (const Job& job : jobs) {
          ++checks[job.row_id()];
          Answer(job);
        }
      }
    }
  }
};

TEST_F(DamageTest, FalseAccusationIsCheckedAndCleared) {
  Begin(4);
  const BlockRow row = Held({.replication = 3}, {0, 1, 2});
  Accuse(row, 1);
  const Job job = OnlyJob();
  EXPECT_EQ(job.node, 1);
  EXPECT_EQ(job.task.verify_replica().block_id(), row.id.value());
  EXPECT_EQ(Stats().fs.corrupt_blocks(), 1);
  EXPECT_EQ(Heal(), 1);
  EXPECT_EQ(Stats().fs.corrupt_blocks(), 0);
  EXPECT_THAT(HoldersOf(row), ElementsAre(0, 1, 2));
}

TEST_F(DamageTest, ConfirmedDamageIsReplacedInPlaceOnAClusterWithNoSpareNode) {
  Begin(5);
  const BlockRow row = Held(Rs32(), {0, 1, 2, 3, 4});
  Accuse(row, 2, 2);
  Answer(OnlyJob(), Blaming(2, 2));
  const Job job = OnlyJob();
  EXPECT_THAT(job.targets(), ElementsAre(Pair(2, 2)));
  EXPECT_EQ(job.sources().back(), 2);
  EXPECT_EQ(Heal(), 1);
  EXPECT_THAT(DoomedOn(2), IsEmpty());
  EXPECT_EQ(Stats().fs.corrupt_blocks() + Stats().fs.under_replicated(), 0);
}

TEST_F(DamageTest, StaleAndMismatchedReplicasAreReplacedOnAClusterWithNoSpareNode) {
  Begin(3);
  BlockRow row;
  AtOnce([&] {
    row = Held({.replication = 3}, {0});
    nodes_[1].Change(Finalized(row.id, GenerationStamp(1), 5));
    nodes_[2].Store(row, 0, 7);
  });
  Heal();
  for (const FakeDataNode& node : nodes_) EXPECT_EQ(node.replicas.at(row.id).crc32c(), CrcAt(0));
}

TEST_F(DamageTest, DamagedReplicaGoesOnlyOnceTheBlockIsWholeWithoutIt) {
  Begin(3);
  const BlockRow row = Held({.replication = 2}, {0, 1});
  SetRoom(1, 0);
  ReportDamage(row, 1);
  EXPECT_THAT(OnlyJob().targets(), ElementsAre(Pair(0, 2)));
  EXPECT_THAT(DoomedOn(1), IsEmpty());
  Heal();
  EXPECT_THAT(HoldersOf(row), ElementsAre(0, 2));
}

TEST_F(DamageTest, NoDeletionIsSentThatCouldStrikeAReplacement) {
  Begin(3);
  const BlockRow row = Held({.replication = 2}, {0, 1});
  ReportDamage(row, 1);
  ASSERT_THAT(OnlyJob().targets(), ElementsAre(Pair(0, 1)));
  nodes_[2].Store(row, 0, CrcAt(0));
  EXPECT_THAT(DoomedOn(1), IsEmpty());
  Heal();
  EXPECT_THAT(HoldersOf(row), SizeIs(2));
}

TEST_F(DamageTest, LastCopyIsKeptAndOfferedAndVerifiedAgainAfterAFullReport) {
  Begin(3);
  const BlockRow row = Held({.replication = 1}, {0});
  ReportDamage(row, 0);
  OutwaitDeadInterval();
  EXPECT_THAT(Jobs(), IsEmpty());
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
  EXPECT_EQ(Stats().fs.missing_blocks(), 1);
  EXPECT_EQ(weft::test::Must(manager_->Inspect(row)).racks_wanted, 0);
  nodes_[0].Join(*manager_);
  EXPECT_EQ(Heal(), 1);
  EXPECT_EQ(Stats().fs.missing_blocks(), 0);
}

TEST_F(DamageTest, BlockWhoseEveryReplicaIsDamagedIsPiecedTogetherOnce) {
  Begin(2);
  const BlockRow row = Held({.replication = 2}, {0, 1});
  AtOnce([&] {
    ReportDamage(row, 0);
    ReportDamage(row, 1);
  });
  const Job job = OnlyJob();
  EXPECT_THAT(job.sources(), SizeIs(2));
  Refuse(job);
  OutwaitDeadInterval();
  EXPECT_THAT(Jobs(), IsEmpty());
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  EXPECT_THAT(DoomedOn(1), IsEmpty());
}

TEST_F(DamageTest, NodeThatCannotVerifyDoesNotKeepTheBlockShort) {
  Begin(3);
  const BlockRow row = Held({.replication = 2}, {0, 1});
  Accuse(row, 1);
  Refuse(OnlyJob());
  EXPECT_THAT(Jobs(), IsEmpty());
  Wait(seconds(1));
  EXPECT_THAT(OnlyJob().targets(), ElementsAre(Pair(0, 2)));
}

TEST_F(DamageTest, SourceThatARestoreFindsDamagedIsReplacedToo) {
  Begin(3);
  const BlockRow row = Held({.replication = 3}, {0, 1});
  const Job job = OnlyJob();
  nodes_[2].Store(row, 0, CrcAt(0));
  Answer(job, Blaming(0, 0));
  const Job check = OnlyJob();
  ASSERT_TRUE(check.task.has_verify_replica());
  Answer(check, Blaming(0, 0));
  EXPECT_THAT(OnlyJob().targets(), ElementsAre(Pair(0, 0)));
}

TEST_F(DamageTest, LastCopyThatIsGarbledOnItsWayIsStillCopiedAfterLongerAndLongerRests) {
  Begin(2);
  const BlockRow row = Held({.replication = 2}, {0});
  for (const int rest : {1, 2, 4}) {
    proto::TaskResult garbled = Blaming(0, 0);
    garbled.set_failure("a chunk does not match its checksum");
    Answer(OnlyJob(), garbled);
    ASSERT_THAT(Jobs(), IsEmpty());
    Wait(seconds(rest) - std::chrono::milliseconds(1));
    ASSERT_THAT(Jobs(), IsEmpty());
    Wait(std::chrono::milliseconds(1));
    const Job check = OnlyJob();
    ASSERT_TRUE(check.task.has_verify_replica());
    Answer(check);
  }
  EXPECT_EQ(Heal(), 1);
  EXPECT_THAT(HoldersOf(row), ElementsAre(0, 1));
}

TEST_F(DamageTest, FollowerForgetsDamageOnceAFreshCopyIsReported) {
  Begin(2);
  const BlockRow row = Held({.replication = 2}, {0, 1});
  Follow();
  ReportDamage(row, 1);
  EXPECT_EQ(UuidsIn(Locate(row)).back(), "dn1");
  EXPECT_EQ(Stats().fs.corrupt_blocks(), 1);
  nodes_[1].Store(row, 0, CrcAt(0));
  EXPECT_EQ(Stats().fs.corrupt_blocks(), 0);
}

TEST_F(DamageTest, CrcOfAPieceThatWasNeverWrittenIsRecordedAfterItsRebuild) {
  Begin(5);
  const BlockRow row = Held(Rs32(), {0, kNowhere, 2, 3, 4});
  EXPECT_FALSE(OnlyJob().task.restore().block().crcs().contains(1));
  EXPECT_EQ(Heal(), 1);
  EXPECT_TRUE(Records(row, 1));
}

TEST_F(DamageTest, CrcThatAFailoverKeptFromTheJournalIsLearntFromItsHolder) {
  Begin(5);
  const BlockRow row = Held(Rs32(), {0, kNowhere, 2, 3, 4});
  Follow();
  nodes_[1].Store(row, 1, CrcAt(1));
  Activate();
  nodes_[1].ReportAll();
  EXPECT_TRUE(Records(row, 1));
}

TEST_F(DamageTest, WrongParityIsFoundByTheScanAndReplaced) {
  Set("dfs.datanode.scan.period.hours", "20s");
  Begin(5);
  BlockRow row;
  AtOnce([&] {
    row = Held(Rs32(), {0, 1, 2, 3, 4});
    row.crcs[4] = 7;
    nodes_[4].Store(row, 4, 7);
    Commit(row);
  });
  Wait(seconds(20));
  const Job check = OnlyJob();
  EXPECT_EQ(check.task.verify_group().sources_size(), 5);
  proto::TaskResult result;
  for (const int index : {3, 4}) (*result.mutable_crcs())[index] = CrcAt(index);
  Answer(check, result);
  ASSERT_TRUE(Records(row, 4));
  ASSERT_TRUE(Eventually([&] { return !Jobs().empty(); }));
  EXPECT_THAT(OnlyJob().targets(), ElementsAre(Pair(4, 4)));
  EXPECT_EQ(Heal(), 1);
  EXPECT_EQ(nodes_[4].replicas.at(ec::InternalBlockId(row.id, 4)).crc32c(), CrcAt(4));
}

TEST_F(DamageTest, ScanThatNeverEndsIsGivenOutAgainOnceNoLimitExplainsIt) {
  using std::chrono::hours;
  Set("dfs.datanode.scan.period.hours", "20s");
  Begin(5);
  for (FakeDataNode& node : nodes_) node.heartbeat.set_repair_limit(kMiB);
  Held(Rs32(), {0, 1, 2, 3, 4});
  Wait(seconds(20));
  const std::uint64_t first = OnlyJob().task.id();
  Wait(hours(7));
  EXPECT_EQ(OnlyJob().task.id(), first);
  Wait(minutes(30));
  EXPECT_NE(OnlyJob().task.id(), first);
}

TEST_F(DamageTest, EachGroupIsScannedOnceAPeriodAcrossRestartsAndFailovers) {
  Set("dfs.datanode.scan.period.hours", "10m");
  Begin(5);
  Held({.replication = 3}, {0, 1, 2});
  for (int i = 0; i < 100; ++i) Held(Rs32(), {0, 1, 2, 3, 4});
  std::map<BlockId, int> checks;
  Scan(minutes(3), checks);
  EXPECT_NEAR(checks.size(), 30, 3);
  Open();
  clock_.Advance(minutes(4));
  Reopen();
  Scan(minutes(3), checks);
  EXPECT_THAT(checks, testing::AllOf(SizeIs(100), testing::Each(Pair(testing::_, 1))));

  checks.clear();
  Follow();
  Wait(minutes(8));
  Activate();
  Scan(minutes(2), checks);
  EXPECT_NEAR(checks.size(), 20, 3);
}

}  // namespace
}  // namespace weft::namenode::test
