#include <set>

#include "blocks_fixture.h"
#include "namenode/blocks/upkeep.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

using LocatingTest = BlocksFixture;

TEST_F(LocatingTest, WriterGetsAGroupInIndexOrderWithAllThatJavaNeeds) {
  Start(4);
  const BlockRow row = NewBlock(Rs32(), 0, BlockState::kUnderConstruction);
  const hadoop::LocatedBlock located = manager_->LocateForWriter(row, 77);
  EXPECT_TRUE(located.IsInitialized());
  EXPECT_EQ(located.offset(), 77);
  EXPECT_EQ(located.b().pool_id(), "BP-1");
  EXPECT_EQ(static_cast<std::int64_t>(located.b().block_id()), row.id.value());
  EXPECT_THAT(UuidsIn(located), ElementsAre("dn0", "dn1", "dn2", "dn3"));
  EXPECT_THAT(IndicesIn(located), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(located.storage_ids(), ElementsAre("DS-0", "DS-1", "DS-2", "DS-3"));
  EXPECT_EQ(located.storage_types_size(), 4);
  EXPECT_EQ(located.block_tokens_size(), 4);
}

TEST_F(LocatingTest, PipelineUpdateHasAnEntryAtEveryIndex) {
  Start(4);
  BlockRow row = NewBlock(Rs32(), 0, BlockState::kUnderConstruction);
  row.targets[1] = manager_->TargetOf("null", "");
  EXPECT_TRUE(row.targets[1].blank());
  EXPECT_EQ(manager_->TargetOf("dn0", ""), row.targets[0]);
  const hadoop::LocatedBlock located = manager_->LocateForPipelineUpdate(row);
  EXPECT_TRUE(located.IsInitialized());
  EXPECT_THAT(UuidsIn(located), ElementsAre("dn0", "null", "dn2", "dn3", "null"));
  EXPECT_THAT(IndicesIn(located), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(located.block_tokens_size(), 5);
  EXPECT_THAT(IndicesIn(manager_->LocateForWriter(row, 0)), ElementsAre(0, 2, 3));
}

TEST_F(LocatingTest, OnlyAGroupHasIndicesEvenWithoutLocations) {
  Start(0);
  EXPECT_TRUE(Locate(NewBlock(Rs32())).has_block_indices());
  EXPECT_FALSE(Locate(NewBlock({.replication = 1})).has_block_indices());
}

TEST_F(LocatingTest, ReaderGetsTheNearestFirst) {
  SetRacks({"/a", "/b", "/b"});
  Start(3);
  const BlockRow row = StoredBlock({.replication = 3});
  for (int draw = 0; draw < 20; ++draw) {
    EXPECT_THAT(UuidsIn(Locate(row, "127.0.1.2")), ElementsAre("dn2", "dn1", "dn0"));
  }
}

TEST_F(LocatingTest, AHostKeepsToOneOfEquallyNearReplicasAndHostsUseThemAll) {
  Start(3);
  const BlockRow row = StoredBlock({.replication = 3});
  std::set<std::string> first_choices;
  for (int host = 1; host < 200; ++host) {
    const std::string ip = fmt::format("127.0.2.{}", host);
    const auto order = UuidsIn(Locate(row, ip));
    EXPECT_EQ(UuidsIn(Locate(row, ip)), order);
    first_choices.insert(order.front());
  }
  EXPECT_THAT(first_choices, ElementsAre("dn0", "dn1", "dn2"));
}

TEST_F(LocatingTest, ReplicaThatDiffersFromTheRowIsNeverOffered) {
  Start(6);
  BlockRow row = NewBlock({.replication = 3});
  row.crcs = {{0, 42}};
  nodes_[0].Change(Finalized(row.id, GenerationStamp(row.stamp.value() - 1), row.length, 42));
  nodes_[1].Change(Finalized(row.id, row.stamp.Next(), row.length, 42));
  nodes_[2].Change(Finalized(row.id, row.stamp, row.length - 1, 42));
  nodes_[3].Store(row, 0, 43);
  proto::ReportedReplica open = Finalized(row.id, row.stamp, row.length);
  open.set_state(proto::ReportedReplica::BEING_WRITTEN);
  nodes_[4].Change(open);
  EXPECT_THAT(UuidsIn(Locate(row)), IsEmpty());
  EXPECT_TRUE(Locate(row).corrupt());

  nodes_[5].Store(row, 0, 42);
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn5"));
  EXPECT_FALSE(Locate(row).corrupt());
}

TEST_F(LocatingTest, ReportMayComeBeforeTheEditThatMakesItGood) {
  Start(1);
  BlockRow row = StoredBlock({.replication = 1});
  row.stamp = row.stamp.Next();
  row.length += 5;
  nodes_[0].Store(row);
  manager_->CatchUp();
  Commit(row);
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
  EXPECT_THAT(DoomedOn(0), IsEmpty());
}

TEST_F(LocatingTest, ShortGroupOffersNoEmptyOrImpossibleIndex) {
  Start(5);
  const BlockRow row = NewBlock(Rs32(), 10);
  for (int i = 0; i < 5; ++i) nodes_[i].Store(row, i);
  nodes_[1].Change(Finalized(ec::InternalBlockId(row.id, 9), row.stamp, 10));
  EXPECT_THAT(IndicesIn(Locate(row)), ElementsAre(0, 3, 4));
  EXPECT_EQ(Stats().striped.low_redundancy(), 0);
}

TEST_F(LocatingTest, AccusedReplicaComesLastEvenAfterARestart) {
  Start(2);
  const BlockRow row = StoredBlock({.replication = 2});
  Accuse(row, 0);
  Restart();
  for (FakeDataNode& node : nodes_) node.Join(*manager_);
  EXPECT_THAT(UuidsIn(Locate(row, "127.0.1.0")), ElementsAre("dn1", "dn0"));
  EXPECT_FALSE(Locate(row).corrupt());
  Accuse(row, 1);
  EXPECT_THAT(UuidsIn(Locate(row)), UnorderedElementsAre("dn0", "dn1"));
  EXPECT_TRUE(Locate(row).corrupt());
}

TEST_F(LocatingTest, InternalBlockIsAccusedByItsIdOrItsIndex) {
  Start(5);
  const BlockRow row = StoredBlock(Rs32());
  Accuse(row, 1, 1);
  hadoop::LocatedBlock report;
  *report.mutable_b() = Locate(row).b();
  report.add_locs()->mutable_id()->set_datanode_uuid("dn2");
  report.set_block_indices("\2");
  ASSERT_OK(manager_->ReportBadBlock(report));
  EXPECT_THAT(IndicesIn(Locate(row)), ElementsAre(0, 3, 4, 1, 2));
  report.mutable_b()->set_pool_id("BP-other");
  EXPECT_FAILS(manager_->ReportBadBlock(report), Code::kInvalidArgument, "pool");
}

TEST_F(LocatingTest, OpenBlockIsAtItsLiveTargetsButNeverNowhere) {
  Start(2);
  const BlockRow row = NewBlock({.replication = 2}, 0, BlockState::kUnderConstruction);
  nodes_[1].Store(row);
  EXPECT_THAT(UuidsIn(Locate(row)), UnorderedElementsAre("dn0", "dn1"));
  nodes_[0].Disconnect();
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn1"));
  nodes_[1].Disconnect();
  EXPECT_THAT(UuidsIn(Locate(row)), UnorderedElementsAre("dn0", "dn1"));
}

TEST_F(LocatingTest, OpenBlockOnANodeThatWasNeverMetIsNotShownAsEmpty) {
  Start(1);
  BlockRow row = NewBlock({.replication = 1}, 0, BlockState::kUnderConstruction);
  row.targets = {FakeDataNode(1).target()};
  const hadoop::LocatedBlock located = Locate(row);
  EXPECT_TRUE(located.IsInitialized());
  ASSERT_THAT(UuidsIn(located), ElementsAre("dn1"));
  EXPECT_EQ(located.locs(0).id().ipc_port(), 0);
  Follow();
  EXPECT_FAILS(manager_->LocateForReader(row, 0, ""), Code::kRetryOnActive, "too few locations");
}

using BlockStatsTest = BlocksFixture;

TEST_F(BlockStatsTest, SmallClusterIsCountedAsItIsNow) {
  Start(5);
  StoredBlock({.replication = 1});
  const BlockRow replicated = StoredBlock({.replication = 3});
  StoredBlock(Rs32());
  NewBlock({.replication = 3}, 0, BlockState::kUnderConstruction);
  ClusterStats stats = Stats();
  EXPECT_TRUE(stats.fs.IsInitialized() && stats.replicated.IsInitialized() &&
              stats.striped.IsInitialized());
  EXPECT_EQ(stats.fs.under_replicated() + stats.fs.missing_blocks() + stats.fs.corrupt_blocks(), 0);

  nodes_[0].Disconnect();
  nodes_[4].Disconnect();
  Accuse(replicated, 1);
  stats = Stats();
  EXPECT_EQ(stats.replicated.missing_repl_one_blocks(), 1);
  EXPECT_EQ(stats.replicated.corrupt_blocks(), 1);
  EXPECT_EQ(stats.replicated.highest_prio_low_redundancy_blocks(), 1);
  EXPECT_EQ(stats.striped.highest_prio_low_redundancy_blocks(), 1);
  EXPECT_EQ(stats.fs.under_replicated(), 2);

  nodes_[3].Disconnect();
  EXPECT_EQ(Stats().striped.missing_blocks(), 1);
  EXPECT_EQ(Stats().fs.missing_blocks(), 2);
}

TEST_F(BlockStatsTest, ReplicasInOneOfTwoRacksAreBadlyDistributed) {
  SetRacks({"/a", "/a", "/b"});
  Start(3);
  StoredBlock({.replication = 2});
  StoredBlock({.replication = 3});
  EXPECT_EQ(Stats().replicated.badly_distributed_blocks(), 1);
}

TEST_F(BlockStatsTest, LargeNamespaceIsCountedInTheBackground) {
  Start(0);
  constexpr std::size_t kBlocks = kMaxBlocksCountedOnRequest + 1234;
  for (std::size_t i = 0; i < kBlocks; ++i) NewBlock({.replication = 1});
  const ClusterStats early = Stats();
  for (const std::uint64_t count :
       {early.fs.missing_blocks(), early.fs.under_replicated(), early.fs.corrupt_blocks(),
        early.fs.missing_repl_one_blocks(), early.replicated.missing_repl_one_blocks(),
        early.replicated.low_redundancy(), early.striped.missing_blocks()}) {
    EXPECT_EQ(static_cast<std::int64_t>(count), -1);
  }
  EXPECT_EQ(early.fs.pending_deletion_blocks(), 0);
  Pass(std::chrono::seconds(10));
  EXPECT_EQ(Stats().fs.missing_blocks(), kBlocks);
}

TEST_F(BlockStatsTest, LargeNamespaceIsCountedAgainWhenANodeIsLost) {
  Start(1);
  nodes_[0].Disconnect();
  for (std::size_t i = 0; i < kMaxBlocksCountedOnRequest; ++i) StoredBlock({.replication = 1});
  nodes_[0].Join(*manager_);
  manager_->CatchUp();
  EXPECT_EQ(Stats().fs.missing_blocks(), 0);
  nodes_[0].Disconnect();
  manager_->CatchUp();
  EXPECT_EQ(Stats().fs.missing_blocks(), kMaxBlocksCountedOnRequest);
}

TEST_F(BlockStatsTest, GroupThatIsDeletedBetweenTwoSlicesOfACensusIsNotMissing) {
  const auto table = weft::test::Must(ReplicaTable::Open(dir_ / "rows", kMiB));
  const BlockSettings settings = weft::test::Must(BlockSettings::From(Config()));
  const Roster roster(*table, clock_, settings);
  const Holders holders(*table, roster, clock_, 1);
  const Assessor assessor(settings, roster, holders, clock_);
  // The first group's replicas fill a slice, so the second group's row waits for the next.
  const BlockRow kept = NewBlock(Rs32(), 0, BlockState::kUnderConstruction);
  const BlockRow deleted = NewBlock(Rs32());
  for (std::uint32_t disk = 1; disk <= 8; ++disk) {
    const ReplicaChange change{.replica = {.id = kept.id, .disk = DiskNumber(disk)}};
    ASSERT_OK(table->Apply(change.replica.disk, {&change, 1}));
  }
  Census census(catalog_, *table, holders, assessor, [](const BlockRow&, const Assessment&) {});
  ASSERT_FALSE(weft::test::Must(census.Advance(2)));
  ASSERT_EQ(census.counts().rows, 1);
  catalog_.Remove(deleted.id);
  while (!weft::test::Must(census.Advance(2))) continue;
  EXPECT_EQ(census.counts().striped.missing, 0);
}

}  // namespace
}  // namespace weft::namenode::test
