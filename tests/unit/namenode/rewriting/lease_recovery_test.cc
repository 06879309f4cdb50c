#include "../fake_journal.h"
#include "rewriting_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class LeaseRecovery : public RewritingFixture {
 protected:
  bool WasGiven(int node, proto::Task::KindCase kind, std::size_t count = 1) const {
    return TasksOf(nodes_[node], kind).size() >= count;
  }
  /// Returns once every DataNode has been told to settle, which none has done.
  void FenceAll() {
    ASSERT_TRUE(Eventually([&] {
      Serve(Rounds::kFencing);
      return WasGiven(0, proto::Task::kSettle) && WasGiven(1, proto::Task::kSettle) &&
             WasGiven(2, proto::Task::kSettle);
    }));
  }
  int Offered(const std::string& path) { return Must(Locate(path)).last_block().locs_size(); }
};

TEST_F(LeaseRecovery, OneCallClosesTheFileWithoutAnyTimePassing) {
  const OpenFile file = Writing("/f", {300, 200, 250});
  EXPECT_TRUE(Recover("/f"));
  EXPECT_TRUE(IsClosed("/f"));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(200));
  EXPECT_GT(LastRow("/f").stamp.value(), file.last->b().generation_stamp());
  EXPECT_EQ(LastRow("/f").crcs, (BlockCrcs{{0, 200}}));
  EXPECT_EQ(Offered("/f"), 3);

  // The DataNodes' new stamp is one that the namespace has issued.
  Crash();
  EXPECT_EQ(Offered("/f"), 3);
}

TEST_F(LeaseRecovery, TheOldWriterIsFencedFromTheFirstEdit) {
  OpenFile file = Writing("/f", {10, 10, 10});
  PendingCall recovery = BeginRecovery("/f");
  for (const std::string& name : Names{client_, std::string(kRecoveryHolder)}) {
    client_ = name;
    EXPECT_FAILS(Complete(file), Code::kLeaseExpired, "not the lease owner");
    EXPECT_FAILS(AddBlock(file), Code::kLeaseExpired, "not the lease owner");
  }
  EXPECT_TRUE(Must(Served(std::move(recovery))).result());
  file.last->mutable_b()->set_num_bytes(10);
  EXPECT_FAILS(Complete(file), Code::kLeaseExpired, "not open");
}

TEST_F(LeaseRecovery, ItNeedsAFileAndTheRightToWriteItWhileItIsOpen) {
  EXPECT_FAILS(Finish(BeginRecovery("/none")), Code::kNotFound, "does not exist");
  Put("/closed");
  ASSERT_OK(Create("/open"));
  user_ = "eve";
  EXPECT_TRUE(Recover("/closed"));
  EXPECT_FAILS(Finish(BeginRecovery("/open")), Code::kPermissionDenied, "access=WRITE");
}

TEST_F(LeaseRecovery, ADeadHolderDelaysNothingAndItsReplicaIsReclaimedLater) {
  Writing("/f", {50, 200, 200});
  nodes_[0].Disconnect();
  EXPECT_TRUE(Recover("/f"));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(200));
  nodes_[0].Join(names_->blocks());
  EXPECT_EQ(Offered("/f"), 2);
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 2; }));
}

TEST_F(LeaseRecovery, AFrozenHolderIsLeftBehindAndItsLateAnswerIgnored) {
  Writing("/f", {50, 200, 200});
  frozen_ = {"dn0"};
  PendingCall recovery = BeginRecovery("/f");
  ASSERT_TRUE(Eventually([&] {
    Serve(Rounds::kFencing);
    clock_.Advance(10ms);
    return WasGiven(1, proto::Task::kSettle);
  }));
  frozen_.clear();
  EXPECT_TRUE(Must(Served(std::move(recovery))).result());
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(200));
  EXPECT_FALSE(WasGiven(0, proto::Task::kSettle));
}

TEST_F(LeaseRecovery, WithNoHolderInReachItKeepsTheBlockAndRetriesWithoutNewEdits) {
  Writing("/f", {200, 200, 200});
  for (FakeDataNode& node : nodes_) node.Disconnect();
  const TxId before = names_->store().applied().txid;
  EXPECT_FALSE(Must(Served(BeginRecovery("/f"), 100ms)).result());
  client_ = "client-2";
  EXPECT_FAILS(Served(Begin("append", AppendOf("/f")), 1s), Code::kRecoveryInProgress,
               "another recovery is in progress");
  EXPECT_EQ(names_->store().applied().txid, before.Next().Next());

  nodes_[1].Join(names_->blocks());
  EXPECT_TRUE(ServeUntil([&] { return IsClosed("/f"); }, 100ms));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(200));
}

TEST_F(LeaseRecovery, AfterALongOutageTheFirstHolderBackDoesNotDecideForTheOthers) {
  Writing("/f", {200, 200});
  for (FakeDataNode& node : nodes_) node.Disconnect();
  EXPECT_FALSE(Must(Served(BeginRecovery("/f"), 1s)).result());
  clock_.Advance(1h);

  // It has lost a replica that was flushed, but never synced.
  nodes_[2].Join(names_->blocks());
  ASSERT_TRUE(
      ServeUntil([&] { return IsClosed("/f") || WasGiven(2, proto::Task::kFence, 2); }, 100ms));
  nodes_[0].Join(names_->blocks());
  ASSERT_TRUE(ServeUntil([&] { return IsClosed("/f"); }, 100ms));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(200));
}

TEST_F(LeaseRecovery, AHolderThatStaysAwayIsGivenUpOn) {
  Writing("/f", {});
  nodes_[0].Disconnect();
  EXPECT_FALSE(Must(Served(BeginRecovery("/f"), 100ms)).result());
  EXPECT_TRUE(ServeUntil([&] { return IsClosed("/f"); }, 1s));
}

TEST_F(LeaseRecovery, AReplicationThatIsSetMeanwhileHolds) {
  Writing("/f", {10, 10, 10});
  PendingCall recovery = BeginRecovery("/f");
  FenceAll();
  ASSERT_TRUE(Must(SetReplication("/f", 5)));
  EXPECT_TRUE(Must(Served(std::move(recovery))).result());
  EXPECT_EQ(LastRow("/f").layout.replication, 5);
  EXPECT_EQ(Must(Summarize("/f")).space_consumed(), 50);
}

TEST_F(LeaseRecovery, TheOldStreamStaysFencedWhenItsOwnClientAppends) {
  const OpenFile old = Writing("/f", {10, 10, 10});
  ASSERT_TRUE(Recover("/f"));
  const OpenFile appender = Must(Append("/f"));

  hadoop::GetAdditionalDatanodeRequest recruit;
  recruit.set_src("/f");
  recruit.set_client_name(client_);
  recruit.set_num_additional_nodes(1);
  *recruit.mutable_blk() = old.last->b();
  EXPECT_FAILS(Call("getAdditionalDatanode", recruit), Code::kLeaseExpired, "another writer");
  hadoop::UpdateBlockForPipelineRequest restamp;
  restamp.set_client_name(client_);
  *restamp.mutable_block() = old.last->b();
  EXPECT_FAILS(Call("updateBlockForPipeline", restamp), Code::kLeaseExpired, "another writer");
  *restamp.mutable_block() = appender.last->b();
  EXPECT_OK(Call("updateBlockForPipeline", restamp));
}

TEST_F(LeaseRecovery, ARepeatedCallWaitsForTheRecoveryThatItBegan) {
  Writing("/open", {10, 10, 10});
  Put("/closed", {10});
  caller_.client_id = std::string(16, 'c');
  for (const bool truncating : {false, true}) {
    const auto ask = [&](int retry_count) {
      caller_.call_id = truncating ? 2 : 1;
      caller_.retry_count = retry_count;
      return Must(Served(truncating ? BeginTruncate("/closed", 5) : BeginRecovery("/open"),
                         frozen_.empty() ? 10ms : 1s))
          .result();
    };
    frozen_ = {"dn0", "dn1", "dn2"};
    EXPECT_FALSE(ask(0));
    Crash();
    EXPECT_FALSE(ask(1));
    frozen_.clear();
    EXPECT_TRUE(ask(2));
    EXPECT_TRUE(ask(3));
  }
}

TEST_F(LeaseRecovery, AReplicaThatCannotBeSettledGivesWayToShorterOnes) {
  OpenFile file = Writing("/f", {300, 200, 200});
  nodes_[0].replicas.begin()->second.set_state(proto::ReportedReplica::FINALIZED);
  unable_to_settle_ = {"dn0"};
  EXPECT_TRUE(Recover("/f"));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(200));
}

// HDFS-7065: the stamp must never go back.
TEST_F(LeaseRecovery, EachAttemptThatReachedTheReplicasHasAHigherStamp) {
  Writing("/f", {200, 200, 200});
  unable_to_settle_ = {"dn0", "dn1", "dn2"};
  BeginRecovery("/f");
  ASSERT_TRUE(ServeUntil([&] { return WasGiven(0, proto::Task::kSettle, 2); }, 10ms));
  unable_to_settle_.clear();
  ASSERT_TRUE(ServeUntil([&] { return IsClosed("/f"); }, 10ms));

  std::uint64_t stamp = 0;
  for (const proto::Task& task : TasksOf(nodes_[0], proto::Task::kSettle)) {
    EXPECT_LT(std::exchange(stamp, task.settle().recovery_stamp()), task.settle().recovery_stamp());
  }
  EXPECT_EQ(LastRow("/f").stamp.value(), stamp);
}

TEST_F(LeaseRecovery, ItResumesAfterACrashWithOneReplicaSettled) {
  Writing("/f", {300, 200, 250});
  BeginRecovery("/f");
  FenceAll();
  const proto::SettleTask settle = TasksOf(nodes_[0], proto::Task::kSettle).front().settle();
  const std::uint64_t first_stamp = settle.recovery_stamp();
  nodes_[0].Change(
      Finalized(BlockId(settle.block_id()), GenerationStamp(first_stamp), settle.length()));
  EXPECT_EQ(Offered("/f"), 3);

  Crash();
  // An attempt that began while the DataNodes were joining may rightly leave one out.
  frozen_ = {"dn0", "dn1", "dn2"};
  ASSERT_TRUE(ServeUntil([&] { return WasGiven(2, proto::Task::kFence, 2); }, 1s));
  frozen_ = {"dn0"};
  ASSERT_TRUE(ServeUntil([&] { return IsClosed("/f"); }, 50ms));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(200));
  EXPECT_GT(LastRow("/f").stamp.value(), first_stamp);
}

TEST_F(LeaseRecovery, ItFollowsARenameAndEndsWithADeletion) {
  Writing("/d/f", {10, 10, 10});
  PendingCall recovery = BeginRecovery("/d/f");
  FenceAll();
  ASSERT_OK(Rename2("/d", "/e"));
  EXPECT_TRUE(Must(Served(std::move(recovery))).result());
  EXPECT_THAT(BlockLengths("/e/f"), ElementsAre(10));

  ASSERT_OK(Append("/e/f"));
  recovery = BeginRecovery("/e/f");
  ASSERT_OK(Delete("/e"));
  EXPECT_OK(Served(std::move(recovery)));
  EXPECT_TRUE(ServeUntil([&] { return ReplicasLeft() == 0; }));
}

TEST_F(LeaseRecovery, PastTheSoftLimitARivalsOneCallRecoversTheFileAndGoesOn) {
  for (const char* path : {"/append", "/truncate", "/create"}) Writing(path, {30, 20, 20});
  Pass(61s);
  client_ = "client-2";
  EXPECT_EQ(Must(Append("/append")).last.value().b().num_bytes(), 20);
  EXPECT_TRUE(Must(Truncate("/truncate", 5)));
  EXPECT_THAT(BlockLengths("/truncate"), ElementsAre(5));
  EXPECT_FAILS(Served(Begin("create", CreateOf("/create"))), Code::kAlreadyExists, "exists");
  EXPECT_THAT(BlockLengths("/create"), ElementsAre(20));
}

TEST_F(LeaseRecovery, TheHardLimitClosesEveryFileOfASilentWriterABoundedNumberAtATime) {
  constexpr int kFiles = 300;
  constexpr std::size_t kAtOnce = 256;
  ASSERT_OK(Create("/empty"));
  for (int i = 0; i < kFiles; ++i) Writing(fmt::format("/{}", i), {7, 7, 7});
  ASSERT_OK(Create("/last"));
  client_ = "client-2";
  ASSERT_OK(Create("/renewed"));
  Crash();

  Pass(15min);
  hadoop::RenewLeaseRequest renewal;
  renewal.set_client_name(client_);
  ASSERT_OK(Call("renewLease", renewal));
  EXPECT_FALSE(IsClosed("/empty"));
  Pass(5min);
  clock_.Advance(1ms);
  ASSERT_TRUE(
      Eventually([&] { return IsClosed("/last") && WasGiven(0, proto::Task::kFence, kAtOnce); }));
  EXPECT_EQ(TasksOf(nodes_[0], proto::Task::kFence).size(), kAtOnce);
  EXPECT_TRUE(ServeUntil([&] { return Must(Summarize("/")).length() == 7 * kFiles; }));
  EXPECT_TRUE(IsClosed("/empty"));
  EXPECT_FALSE(IsClosed("/renewed"));
}

// HDFS-17358.
TEST_F(LeaseRecovery, AGroupWithLessThanAStripeIsDropped) {
  MakeStriped("/ec");
  Writing("/ec/f", {100});
  EXPECT_TRUE(Recover("/ec/f"));
  EXPECT_THAT(BlockLengths("/ec/f"), IsEmpty());
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 0; }));
}

TEST_F(LeaseRecovery, AGroupThatNeedsItsRottenBlocksClosesWithThem) {
  MakeStriped("/ec");
  Writing("/ec/f", {kMiB + 5, kMiB + 5, kMiB + 5});
  rotten_ = {"dn0", "dn1"};
  EXPECT_TRUE(Recover("/ec/f"));
  EXPECT_THAT(BlockLengths("/ec/f"), ElementsAre(2 * kMiB));
}

// HDFS-17094.
TEST_F(LeaseRecovery, EachHolderOfAGroupIsAskedForItsOwnBlockWhenTheFirstIsStale) {
  MakeStriped("/ec");
  const OpenFile file = Writing("/ec/f", {kMiB + 5, kMiB + 5, kMiB + 5});
  frozen_ = {file.last->locs(0).id().datanode_uuid()};
  for (int second = 0; second < 31; ++second) {
    clock_.Advance(1s);
    for (const FakeDataNode& node : nodes_) {
      if (!frozen_.contains(node.uuid())) node.Beat();
    }
  }
  PendingCall recovery = BeginRecovery("/ec/f");
  ASSERT_TRUE(Eventually([&] {
    Serve();
    clock_.Advance(10ms);
    return IsAnswered(recovery);
  }));
  EXPECT_TRUE(Must(Finish<hadoop::BoolResponse>(std::move(recovery))).result());
  EXPECT_THAT(BlockLengths("/ec/f"), ElementsAre(2 * kMiB));
  EXPECT_EQ(Must(Locate("/ec/f")).last_block().block_indices(), "\1\2");
  EXPECT_EQ(LastRow("/ec/f").crcs, (BlockCrcs{{1, kMiB}, {2, kMiB}}));
}

// Its parameters: the edit of the recovery that is in doubt when the term ends, from 1, and whether
// the next writer has that edit.
class RecoveryAcrossTerms : public LeaseRecovery,
                            public testing::WithParamInterface<std::tuple<int, bool>> {
 protected:
  FakeJournal* journal_ = nullptr;
};

// HDFS-17861: an empty last block must not be dropped ahead of the journal.
TEST_P(RecoveryAcrossTerms, NothingChangesAheadOfTheJournalAndTheNextTermFinishes) {
  const auto [in_doubt, committed] = GetParam();
  Put("/f", {kBlockBytes});
  OpenFile file = Must(Append("/f"));
  ASSERT_OK(AddBlock(file));
  JoinPeers(journal_);
  journal_->Elect();

  TxId last = journal_->last();
  PendingCall recovery = BeginRecovery("/f");
  for (int edit = 1; edit <= in_doubt; ++edit) {
    journal_->listener().OnCommitted(last);
    ASSERT_TRUE(ServeUntil([&] { return journal_->last() > last; }));
    last = last.Next();
  }
  EXPECT_EQ(Must(Locate("/f")).last_block().b().block_id(), file.last->b().block_id());
  journal_->End();
  EXPECT_FAILS(Finish(std::move(recovery)), Code::kStandby, "");

  if (committed) Must(journal_->DeliverRest());
  journal_->Elect();
  if (in_doubt == 1 && !committed) recovery = BeginRecovery("/f");
  const auto closed = [&] {
    journal_->Commit();
    return IsClosed("/f");
  };
  EXPECT_TRUE(ServeUntil(closed, 10ms));
  EXPECT_EQ(Must(Locate("/f")).last_block().b().num_bytes(), kBlockBytes);
}

INSTANTIATE_TEST_SUITE_P(AtEachEdit, RecoveryAcrossTerms,
                         testing::Combine(testing::Values(1, 2, 3), testing::Bool()));

}  // namespace
}  // namespace weft::namenode::test
