// What snapshots keep, and when they let it go.
#include "snapshot_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class SnapshotHistory : public SnapshotFixture {
 protected:
  bool SettlesAtReplicas(std::size_t count) {
    AwaitCalm();
    return Eventually([&] {
      Pass(1s);
      return ReplicasLeft() == count;
    });
  }
};

TEST_F(SnapshotHistory, WithoutSnapshotsNothingIsKept) {
  Put("/d/f", {10});
  Must(Snap("s"));
  Put("/elsewhere/f", {10});
  Put("/d/later", {10});
  const Names kept = KeysIn(Table::kHistory);
  Must(Delete("/elsewhere"));
  Must(Delete("/d/later"));
  EXPECT_TRUE(SettlesAtReplicas(3));
  EXPECT_EQ(KeysIn(Table::kHistory), kept);
  Must(Drop("s"));
  Must(Delete("/d/f"));
  ExpectNoHistory();
}

// HDFS-15313.
TEST_F(SnapshotHistory, DeletingASnapshotAfterRenamesSparesLiveFiles) {
  Must(Mkdirs("/d/a"));
  Must(Mkdirs("/d/b"));
  Must(Snap("0"));
  Put("/d/a/dir/f", {10});
  Must(Snap("1"));
  Must(Rename("/d/a/dir", "/d/b/dir"));
  Put("/d/b/dir/g", {20});
  Must(Snap("2"));
  Must(Rename("/d/b/dir", "/d/dir"));
  Must(Delete("/d/b"));
  Must(Snap("3"));
  for (const char* name : {"2", "1", "3", "0"}) {
    Must(Drop(name));
    EXPECT_TRUE(SettlesAtReplicas(6));
    EXPECT_THAT(BlockLengths("/d/dir/f"), ElementsAre(10));
    EXPECT_THAT(BlockLengths("/d/dir/g"), ElementsAre(20));
  }
  ExpectNoHistory();
}

// HDFS-16972.
TEST_F(SnapshotHistory, DeletingASnapshotSparesWhatWasMovedToAnotherSnapshottable) {
  Must(Mkdirs("/e"));
  Must(Allow("/e"));
  Put("/d/dir/old", {10});
  Must(Snap("s"));
  Must(Rename("/d/dir", "/e/dir"));
  Put("/e/dir/new", {20});
  Must(Snap("s", "/e"));
  Must(Delete("/e/dir/old"));
  Must(Drop("s", "/e"));
  EXPECT_TRUE(SettlesAtReplicas(6));
  EXPECT_THAT(List("/d/.snapshot/s/dir"), ElementsAre("old"));
  Must(Drop("s"));
  EXPECT_TRUE(SettlesAtReplicas(3));
  EXPECT_THAT(BlockLengths("/e/dir/new"), ElementsAre(20));
  ExpectNoHistory();
}

TEST_F(SnapshotHistory, ATruncationCutsACopyAndLeavesTheBlockAsItWas) {
  Put("/d/f", {50, 100});
  const BlockRow original = LastRow("/d/f");
  Must(Snap("s"));
  frozen_ = {"dn0", "dn1", "dn2"};
  ASSERT_FALSE(Must(Served(BeginTruncate("/d/f", 90), 1s)).result());
  Must(Snap("meanwhile"));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), ElementsAre(50, 100));
  frozen_.clear();
  ASSERT_TRUE(ServeUntil([&] { return IsClosed("/d/f"); }, 1s));

  EXPECT_NE(LastRow("/d/f").id, original.id);
  const BlockRow kept = LastRow("/d/.snapshot/s/f");
  EXPECT_EQ(std::tie(kept.id, kept.stamp, kept.length, kept.state),
            std::tie(original.id, original.stamp, original.length, original.state));
  EXPECT_THAT(BlockLengths("/d/.snapshot/meanwhile/f"), ElementsAre(50, 40));
  Must(Drop("s"));
  Must(Drop("meanwhile"));
  EXPECT_TRUE(SettlesAtReplicas(6));
}

TEST_F(SnapshotHistory, ATruncationThatFindsNoReplicaLeavesTheBlockAsItWasToo) {
  Put("/d/f", {100});
  const proto::ReportedReplica replica = nodes_[0].replicas.begin()->second;
  Must(Snap("s"));
  for (FakeDataNode& node : nodes_) node.replicas.clear();
  ASSERT_TRUE(Must(Truncate("/d/f", 40)));
  for (const FakeDataNode& node : nodes_) node.ReportAll();

  nodes_[0].Change(replica);
  names_->blocks().CatchUp();
  EXPECT_EQ(LastRow("/d/.snapshot/s/f").length, 100);
  EXPECT_EQ(Must(Locate("/d/.snapshot/s/f")).last_block().locs_size(), 1);
  EXPECT_FALSE(Must(Locate("/d/.snapshot/s/f")).last_block().corrupt());
  EXPECT_THAT(BlockLengths("/d/f"), ElementsAre(40));
}

TEST_F(SnapshotHistory, ABlockThatWasInMidFileKeepsItsLengthThoughItGrows) {
  Put("/d/f", {50, 100});
  Must(Snap("s"));
  ASSERT_TRUE(Must(Truncate("/d/f", 50)));
  Must(Extend("/d/f", 7));
  EXPECT_THAT(BlockLengths("/d/f"), ElementsAre(57));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), ElementsAre(50, 100));
}

TEST_F(SnapshotHistory, ConcatTakesNoFileThatIsInOne) {
  Put("/d/target", {10});
  Put("/d/old", {20});
  Must(Snap("s"));
  Put("/d/new", {30});
  EXPECT_FAILS(Concat("/d/target", {"/d/old"}), Code::kSnapshot, "is in snapshot");
  ASSERT_OK(Concat("/d/target", {"/d/new"}));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/target"), ElementsAre(10));
}

TEST_F(SnapshotHistory, ItsReplicationIsUpheldUntilItGoes) {
  Put("/d/f", {10});
  Must(Snap("s"));
  ASSERT_TRUE(Must(SetReplication("/d/f", 1)));
  Must(Extend("/d/f", 5));
  EXPECT_EQ(Stat("/d/.snapshot/s/f").block_replication(), 3);
  EXPECT_EQ(LastRow("/d/f").layout.replication, 3);
  EXPECT_EQ(Must(Summarize("/d")).snapshot_space_consumed(), 20);
  Must(Drop("s"));
  EXPECT_EQ(LastRow("/d/f").layout.replication, 1);
  EXPECT_TRUE(SettlesAtReplicas(1));
}

TEST_F(SnapshotHistory, ButNotAReplicationThatNoSnapshotSaw) {
  Put("/d/f", {10});
  Must(Snap("s"));
  for (const int replication : {9, 4, 2}) {
    ASSERT_TRUE(Must(SetReplication("/d/f", replication)));
    EXPECT_EQ(LastRow("/d/f").layout.replication, std::max(replication, 3));
  }
  EXPECT_EQ(Must(Summarize("/d")).space_consumed(), 30);
}

TEST_F(SnapshotHistory, EachLoweringOfTheReplicationIsCounted) {
  Put("/d/at-once", {10});
  Put("/d/in-turn", {100});
  Must(Snap("1"));
  for (const int replication : {2, 1, 2, 1}) Must(SetReplication("/d/at-once", replication));
  Must(SetReplication("/d/in-turn", 2));
  Must(Snap("2"));
  Must(SetReplication("/d/in-turn", 1));
  EXPECT_EQ(Must(Summarize("/d")).space_consumed(), 30 + 300);
  Must(Drop("1"));
  EXPECT_EQ(Must(Summarize("/d")).space_consumed(), 10 + 200);
  Must(Drop("2"));
  EXPECT_EQ(Must(Summarize("/d")).space_consumed(), 10 + 100);
  ExpectNoHistory();
}

TEST_F(SnapshotHistory, ABlockThatOnlyItHoldsIsRepaired) {
  Put("/d/f", {10});
  Must(Snap("s"));
  Must(Delete("/d/f"));
  names_->blocks().CatchUp();
  proto::ReportedReplica lost = nodes_[0].replicas.begin()->second;
  lost.set_state(proto::ReportedReplica::DELETED);
  nodes_[0].Change(lost);
  EXPECT_TRUE(Eventually([&] {
    Pass(1s);
    return std::ranges::any_of(nodes_, [](const FakeDataNode& node) {
      return !TasksOf(node, proto::Task::kRestore).empty();
    });
  }));
}

TEST_F(SnapshotHistory, AnOpenFileHasItsLastBlockAsThatFirstEnds) {
  OpenFile file = Writing("/d/f", {30, 30, 30});
  Must(Snap("s"));
  EXPECT_FALSE(Must(Locate("/d/.snapshot/s/f")).is_last_block_complete());
  Fill(file, 40);
  Must(AddBlock(file));
  Fill(file, 5);
  ASSERT_TRUE(Must(Complete(file)));
  ASSERT_TRUE(Must(Truncate("/d/f", 40)));
  Must(Extend("/d/f", 9));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), ElementsAre(40));
  EXPECT_TRUE(IsClosed("/d/.snapshot/s/f"));
}

TEST_F(SnapshotHistory, OrIsFrozenAtTheKnownLengthIfThatIsAskedFor) {
  RestartWith("dfs.namenode.snapshot.capture.openfiles", "true");
  OpenFile file = Writing("/d/f", {30, 30, 30});
  Must(Sync(file, 20));
  Must(Snap("s"));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), ElementsAre(20));
  EXPECT_TRUE(Must(Locate("/d/.snapshot/s/f")).is_last_block_complete());
  ASSERT_TRUE(Recover("/d/f"));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), ElementsAre(20));
}

TEST_F(SnapshotHistory, TheLastBlockOfAFileDeletedWhileOpenIsRecoveredEvenAfterACrash) {
  Writing("/d/f", {30, 30, 30});
  Must(Snap("s"));
  Must(Delete("/d/f"));
  EXPECT_EQ(Must(Catalog(names_->store().latest()).ScanOpenBlocks({}, 9)).rows.size(), 1);
  Crash();
  AwaitCalm();
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), ElementsAre(30));
  EXPECT_EQ(LastRow("/d/.snapshot/s/f").state, BlockState::kComplete);
  EXPECT_THAT(KeysIn(Table::kLeases), testing::IsEmpty());
  const hadoop::ContentSummary held = Must(Summarize("/d"));
  EXPECT_EQ(std::tuple(held.snapshot_length(), held.space_consumed()), std::tuple(30, 90));
  Must(Drop("s"));
  EXPECT_TRUE(SettlesAtReplicas(0));
  ExpectNoHistory();
}

TEST_F(SnapshotHistory, ADeletedOpenFileKeepsWhatAPowerLossLeft) {
  const OpenFile file = Writing("/d/f", {30, 30, 30});
  Must(Sync(file, 40));
  Must(Snap("s"));
  Must(Delete("/d/f"));
  AwaitCalm();
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), ElementsAre(30));
  EXPECT_FALSE(Must(Locate("/d/.snapshot/s/f")).last_block().corrupt());
}

TEST_F(SnapshotHistory, ButIsNeverCutBelowWhatItHadBeforeAnAppend) {
  Put("/d/f", {40});
  Must(Snap("s"));
  const OpenFile file = Must(Append("/d/f"));
  for (FakeDataNode& node : nodes_) {
    if (!node.replicas.empty()) Hold(node, file, 30);
  }
  Must(Delete("/d/f"));
  AwaitCalm();
  EXPECT_EQ(LastRow("/d/.snapshot/s/f").length, 40);
}

TEST_F(SnapshotHistory, AFileDeletedInMidTruncationLeavesTheBlockWhole) {
  Put("/d/f", {100});
  const BlockRow original = LastRow("/d/f");
  Must(Snap("s"));
  frozen_ = {"dn0", "dn1", "dn2"};
  ASSERT_FALSE(Must(Served(BeginTruncate("/d/f", 40), 1s)).result());
  Must(Delete("/d/f"));
  frozen_.clear();
  Serve();
  EXPECT_TRUE(SettlesAtReplicas(3));
  const BlockRow kept = LastRow("/d/.snapshot/s/f");
  EXPECT_EQ(std::tie(kept.id, kept.stamp, kept.length, kept.state),
            std::tie(original.id, original.stamp, original.length, original.state));
  Must(Drop("s"));
  ExpectNoHistory();
}

TEST_F(SnapshotHistory, TheOpenGroupOfADeletedFileIsRecoveredOrDropped) {
  MakeStriped("/d/ec");
  Writing("/d/ec/long", {kMiB + 5, kMiB + 5, kMiB + 5});
  Writing("/d/ec/short", {100});
  Must(Snap("s"));
  Must(Delete("/d/ec"));
  AwaitCalm();
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/ec/long"), ElementsAre(2 * kMiB));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/ec/short"), testing::IsEmpty());
  Must(Drop("s"));
  EXPECT_TRUE(SettlesAtReplicas(0));
  ExpectNoHistory();
}

TEST_F(SnapshotHistory, AFrozenFileHasNoneOfItsOpenGroup) {
  RestartWith("dfs.namenode.snapshot.capture.openfiles", "true");
  MakeStriped("/d/ec");
  Writing("/d/ec/f", {kMiB, kMiB, kMiB});
  Must(Snap("s"));
  ASSERT_TRUE(Recover("/d/ec/f"));
  EXPECT_THAT(BlockLengths("/d/ec/f"), ElementsAre(2 * kMiB));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/ec/f"), testing::IsEmpty());
}

TEST_F(SnapshotHistory, AnAbandonedBlockIsInNoSnapshot) {
  const OpenFile file = Writing("/d/f", {});
  Must(Snap("s"));
  hadoop::AbandonBlockRequest request;
  *request.mutable_b() = file.last->b();
  request.set_src(file.path);
  request.set_holder(client_);
  Must(Call("abandonBlock", request));
  EXPECT_THAT(BlockLengths("/d/.snapshot/s/f"), testing::IsEmpty());
  EXPECT_THAT(KeysIn(Table::kBlocks), testing::IsEmpty());
}

TEST_F(SnapshotHistory, LargeDeletionsGoOnAfterACrashAndShowInNoLaterSnapshot) {
  constexpr int kDirectories = 1500;
  std::vector<PendingCall> calls;
  calls.reserve(kDirectories);
  for (int i = 0; i < kDirectories; ++i) {
    calls.push_back(Begin("mkdirs", MkdirsOf(fmt::format("/d/tree/{}", i))));
  }
  for (PendingCall& call : calls) Must(Finish<hadoop::BoolResponse>(std::move(call)));
  Put("/d/tree/9/f", {10});
  const Names children = List("/d/tree");
  Must(Snap("before"));
  Must(Delete("/d/tree/1000"));
  Must(Delete("/d/tree/999"));
  EXPECT_THAT(Must(Diff("before", "")), ElementsAre("M tree", "- tree/1000", "- tree/999"));
  Must(Delete("/d/tree"));
  Must(Snap("after"));
  EXPECT_EQ(List("/d/.snapshot/before/tree"), children);
  Crash();
  AwaitCalm();
  EXPECT_EQ(List("/d/.snapshot/before/tree"), children);
  EXPECT_EQ(Must(Summarize("/d")).snapshot_directory_count(), kDirectories + 1);
  EXPECT_THAT(Must(Diff("before", "after")), ElementsAre("M .", "- tree"));
  Must(Drop("before"));
  Crash();
  EXPECT_TRUE(SettlesAtReplicas(0));
  EXPECT_EQ(UsageOf("/d").file_and_directory_count(), 1);
  Must(Drop("after"));
  ExpectNoHistory();
}

TEST_F(SnapshotHistory, AnUpgradeKeepsWhatADeletedSnapshotLetsGo) {
  Put("/d/f", {10});
  const BlockId id = LastRow("/d/f").id;
  Must(Snap("s"));
  Must(Delete("/d/f"));
  Upgrade(hadoop::RollingUpgradeRequest::PREPARE);
  Must(Drop("s"));
  EXPECT_TRUE(Must(Catalog(names_->store().latest()).FindBlock(id)));
  EXPECT_EQ(ReplicasLeft(), 3);
  Upgrade(hadoop::RollingUpgradeRequest::FINALIZE);
  EXPECT_TRUE(SettlesAtReplicas(0));
}

TEST_F(SnapshotHistory, ItHasThePoliciesOfItsTime) {
  Must(Mkdirs("/d/e"));
  Must(Snap("s"));
  MakeStriped("/d");
  Must(SetStoragePolicy("/d", "COLD"));
  EXPECT_TRUE(Stat("/d/e").has_ec_policy());
  EXPECT_NE(Must(Page("/d")).partial_listing(0).storage_policy(), 0);
  EXPECT_FALSE(Stat("/d/.snapshot/s/e").has_ec_policy());
  EXPECT_EQ(Must(Page("/d/.snapshot/s")).partial_listing(0).storage_policy(), 0);
}

}  // namespace
}  // namespace weft::namenode::test
