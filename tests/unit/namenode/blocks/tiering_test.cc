#include "namenode/blocks/tiering/tiering.h"

#include <algorithm>

#include "namenode/blocks/storage_policy.h"
#include "repair_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::_;
using testing::AnyOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;
using testing::UnorderedElementsAre;
using weft::test::Must;

constexpr int kTypedDraws = 30;

class TypedDisks : public RepairFixture {
 protected:
  using Words = std::vector<std::string>;

  /// Node i has a disk of each of `types[i]`. The first is the one that a fake stores on.
  void BeginWith(const std::vector<Words>& types) {
    for (const Words& own : types) {
      FakeDataNode& node = nodes_.emplace_back(std::ssize(nodes_));
      node.heartbeat.mutable_disks(0)->set_storage_type(own.front());
      for (std::size_t i = 1; i < own.size(); ++i) {
        proto::DiskUsage disk = node.heartbeat.disks(0);
        disk.set_disk_id(node.disk_id() + own[i]);
        disk.set_storage_type(own[i]);
        *node.heartbeat.add_disks() = disk;
      }
    }
    Begin(0);
    for (const FakeDataNode& node : nodes_) {
      for (int i = 1; i < node.heartbeat.disks_size(); ++i) {
        proto::ReportSlice empty;
        empty.set_disk_id(node.heartbeat.disks(i).disk_id());
        empty.set_epoch(epoch_.value());
        empty.set_last(true);
        Must(node.Say(empty));
      }
    }
    manager_->CatchUp();
  }

  /// One disk each: D for DISK, S for SSD and A for ARCHIVE.
  void BeginWith(std::string_view letters) {
    const std::map<char, std::string> names{{'D', "DISK"}, {'S', "SSD"}, {'A', "ARCHIVE"}};
    std::vector<Words> types;
    for (const char letter : letters) types.push_back({names.at(letter)});
    BeginWith(types);
  }

  std::string TypeOf(const std::string& disk_id) const {
    for (const FakeDataNode& node : nodes_) {
      for (const proto::DiskUsage& disk : node.heartbeat.disks()) {
        if (disk.disk_id() == disk_id) return disk.storage_type();
      }
    }
    return "unknown";
  }

  static PlacementRequest Under(std::string_view policy,
                                const BlockLayout& layout = {.replication = 3}) {
    return {
        .layout = layout, .block_bytes = kMiB, .storage_policy_id = StoragePolicyNamed(policy)->id};
  }

  Words TypesIn(const Result<std::vector<BlockTarget>>& targets) const {
    Words types;
    for (const BlockTarget& target : Must(targets)) types.push_back(TypeOf(target.disk_id));
    return types;
  }
  Words Placed(const PlacementRequest& request) const {
    return TypesIn(manager_->ChooseTargets(request));
  }

  BlockRow HeldUnder(std::string_view policy, const BlockLayout& layout, const Nodes& nodes) {
    BlockRow row;
    AtOnce([&] {
      row = Held(layout, nodes);
      catalog_.SetStoragePolicy(row.id, StoragePolicyNamed(policy)->id);
    });
    return row;
  }

  void Offer(const BlockRow& row) {
    Must(manager_->tiering().Offer(pass_, row, Must(catalog_.StoragePolicyOf(row.id))));
  }

  std::shared_ptr<TieringPass> pass_ = std::make_shared<TieringPass>(TieringPass::Terms());
};

TEST_F(TypedDisks, EachPolicyGetsItsTypes) {
  BeginWith("DDDSSSAAAAA");
  for (int draw = 0; draw < kTypedDraws; ++draw) {
    EXPECT_THAT(Placed({.layout = {.replication = 3}}), ElementsAre("DISK", "DISK", "DISK"));
    EXPECT_THAT(Placed(Under("WARM")), UnorderedElementsAre("DISK", "ARCHIVE", "ARCHIVE"));
    EXPECT_THAT(Placed(Under("ONE_SSD")), UnorderedElementsAre("SSD", "DISK", "DISK"));
    EXPECT_THAT(Placed(Under("ALL_SSD")), ElementsAre("SSD", "SSD", "SSD"));
    EXPECT_THAT(Placed(Under("LAZY_PERSIST")), ElementsAre("DISK", "DISK", "DISK"));
    EXPECT_THAT(Placed(Under("ALL_NVDIMM")), ElementsAre("DISK", "DISK", "DISK"));
    EXPECT_THAT(Placed(Under("COLD", Rs32())), testing::AllOf(SizeIs(5), Each("ARCHIVE")));
  }
}

TEST_F(TypedDisks, TheDefaultPolicyIsASetting) {
  Set("dfs.storage.default.policy", "cold");
  BeginWith("DDDAAA");
  EXPECT_THAT(Placed({.layout = {.replication = 3}}), ElementsAre("ARCHIVE", "ARCHIVE", "ARCHIVE"));
}

TEST_F(TypedDisks, NodeWithSeveralTypesGivesTheOneThatOthersLack) {
  BeginWith({{"DISK", "ARCHIVE"}, {"DISK", "ARCHIVE"}, {"DISK"}});
  for (int draw = 0; draw < kTypedDraws; ++draw) {
    EXPECT_THAT(Placed(Under("WARM")), UnorderedElementsAre("DISK", "ARCHIVE", "ARCHIVE"));
  }
}

TEST_F(TypedDisks, TheWritersOwnNodeGetsTheSsd) {
  BeginWith({{"DISK", "SSD"}, {"DISK", "SSD"}, {"DISK", "SSD"}});
  EXPECT_THAT(Placed(Under("ONE_SSD")), ElementsAre("SSD", "DISK", "DISK"));
}

TEST_F(TypedDisks, FallbacksComeFirstAndOtherTypesOnlyMakeABlockWhole) {
  BeginWith("SSDDAA");
  SetRoom(1, 0);
  EXPECT_THAT(Placed(Under("ALL_SSD")), ElementsAre("SSD", "DISK", "DISK"));
  EXPECT_THAT(Placed(Under("COLD")), ElementsAre("ARCHIVE", "ARCHIVE", "DISK"));
  SetRoom(4, 0);
  SetRoom(5, 0);
  EXPECT_FAILS(manager_->ChooseTargets(Under("COLD")), Code::kIo, "storage policy COLD allows");
}

TEST_F(TypedDisks, ClusterOfOneTypeServesEveryPolicy) {
  BeginWith("SSS");
  for (const StoragePolicy& policy : AllStoragePolicies()) {
    EXPECT_THAT(Placed(Under(policy.name)), ElementsAre("SSD", "SSD", "SSD")) << policy.name;
  }
}

TEST_F(TypedDisks, PipelineGetsTheTypeThatItLost) {
  BeginWith("DDDDS");
  for (int draw = 0; draw < kTypedDraws; ++draw) {
    const std::vector disks{nodes_[0].target(), nodes_[1].target()};
    EXPECT_THAT(TypesIn(manager_->ChooseAdditional(Under("ONE_SSD"), disks, 1)),
                ElementsAre("SSD"));
  }
}

TEST_F(TypedDisks, RepairAndDecommissionFollowThePolicyAndThenAnyType) {
  BeginWith("AAAADDDDSS");
  const BlockRow row = HeldUnder("COLD", {.replication = 3}, {0, 1});
  Heal();
  EXPECT_THAT(HoldersOf(row), ElementsAre(0, 1, AnyOf(2, 3)));
  Decommission({0});
  Heal();
  EXPECT_THAT(HoldersOf(row), ElementsAre(0, 1, 2, 3));
  Decommission({0, 1});
  Heal();
  EXPECT_THAT(HoldersOf(row), ElementsAre(0, 1, 2, 3, AnyOf(4, 5, 6, 7)));
}

TEST_F(TypedDisks, RebuiltInternalBlockGoesToThePolicysType) {
  BeginWith("SSSSSDDDDDD");
  const BlockRow row = HeldUnder("ALL_SSD", Rs32(), {0, 1, kNowhere, 2, 3});
  const Job job = OnlyJob();
  EXPECT_THAT(job.targets(), ElementsAre(Pair(2, 4)));
  EXPECT_EQ(job.task.restore().targets(0).storage_type(), "SSD");
  EXPECT_EQ(job.row_id(), row.id);
}

TEST_F(TypedDisks, ExcessGoesFromTheWrongTypeUnlessThatKeepsASecondRack) {
  SetRacks({"/a", "/a", "/a", "/a", "/b", "/b"});
  BeginWith("DAAADA");
  const BlockRow fits = HeldUnder("COLD", {.replication = 2}, {0, 1, 4, 5});
  const BlockRow spread = HeldUnder("COLD", {.replication = 2}, {1, 2, 4});
  const BlockRow warm = HeldUnder("WARM", {.replication = 3}, {0, 1, 4, 5});
  Heal();
  EXPECT_THAT(HoldersOf(fits), ElementsAre(1, 5));
  EXPECT_THAT(HoldersOf(spread), ElementsAre(AnyOf(1, 2), 4));
  EXPECT_THAT(HoldersOf(warm), AnyOf(ElementsAre(0, 1, 5), ElementsAre(1, 4, 5)));
}

TEST_F(TypedDisks, SecondCopyOfAnInternalBlockGoesFromTheWrongType) {
  BeginWith("DAAAAA");
  SetRoom(5, kGiB);  // Among equals, the fullest would give its copy up.
  const BlockRow row = HeldUnder("COLD", Rs32(), {0, 1, 2, 3, 4});
  nodes_[5].Store(row, 0, CrcAt(0));
  Heal();
  EXPECT_THAT(HoldersOf(row, 0), ElementsAre(5));
}

TEST_F(TypedDisks, NoBlockLeavesItsTypeForAnotherRack) {
  SetRacks({"/a", "/a", "/a", "/b"});
  BeginWith("AAAD");
  HeldUnder("COLD", {.replication = 3}, {0, 1, 2});
  EXPECT_THAT(Jobs(), IsEmpty());
}

TEST_F(TypedDisks, BlocksMoveOnePieceAtATimeUntilTheyMatch) {
  BeginWith("DDDDDAAAAA");
  const BlockRow warm = HeldUnder("WARM", {.replication = 3}, {0, 1, 2});
  const BlockRow group = HeldUnder("COLD", Rs32(), {0, 1, 2, 3, 4});
  Offer(warm);
  Offer(group);
  EXPECT_THAT(Jobs(), SizeIs(2));
  for (int node = 0; node < 5; ++node) EXPECT_THAT(DoomedOn(node), IsEmpty());
  EXPECT_EQ(Heal(), 2 + 5);
  EXPECT_THAT(HoldersOf(warm), ElementsAre(testing::Lt(3), testing::Ge(5), testing::Ge(5)));
  for (int index = 0; index < 5; ++index) {
    EXPECT_THAT(HoldersOf(group, index), ElementsAre(testing::Ge(5)));
  }
  EXPECT_EQ(pass_->tally().moved_pieces, 7);
  EXPECT_EQ(pass_->tally().pending_blocks, 0);
  EXPECT_EQ(manager_->tiering().backlog(), 0);
}

TEST_F(TypedDisks, NoMoveLowersRackTolerance) {
  SetRacks({"/a", "/b", "/a", "/a"});
  BeginWith("DDAA");
  const BlockRow row = HeldUnder("COLD", {.replication = 2}, {0, 1});
  Offer(row);
  Heal();
  EXPECT_THAT(HoldersOf(row), ElementsAre(1, AnyOf(2, 3)));
  EXPECT_EQ(pass_->tally().stuck_blocks, 1);
  EXPECT_THAT(pass_->tally().last_trouble, HasSubstr("no DataNode has room on ARCHIVE"));
}

TEST_F(TypedDisks, PiecesStayOnNodesThatHaveTheTypeAndShareATask) {
  BeginWith({{"DISK", "SSD"}, {"SSD"}});
  const BlockRow first = HeldUnder("ALL_SSD", {.replication = 1}, {0});
  const BlockRow second = HeldUnder("ALL_SSD", {.replication = 1}, {0});
  AtOnce([&] {
    Offer(first);
    Offer(second);
  });
  const Job job = OnlyJob();
  EXPECT_EQ(job.node, 0);
  EXPECT_EQ(TypeOf(job.task.shift().from_disk_id()), "DISK");
  EXPECT_EQ(TypeOf(job.task.shift().to_disk_id()), "SSD");
  EXPECT_THAT(job.task.shift().block_ids(), ElementsAre(first.id.value(), second.id.value()));

  // An answer alone moves nothing.
  Answer(job);
  Wait(std::chrono::seconds(1));
  Wait(std::chrono::seconds(1));
  EXPECT_EQ(pass_->tally().moved_pieces, 0);
  EXPECT_THAT(OnlyJob().task.shift().block_ids(), SizeIs(2));
}

TEST_F(TypedDisks, FailingMovesAreRetriedAndThenGivenUpWithTheSourceKept) {
  pass_ = std::make_shared<TieringPass>(TieringPass::Terms{.retries = 2});
  BeginWith("DA");
  const BlockRow row = HeldUnder("COLD", {.replication = 1}, {0});
  Offer(row);
  for (int attempt = 0; attempt < 3; ++attempt) {
    Refuse(OnlyJob());
    manager_->CatchUp();
    Wait(std::chrono::seconds(10));
  }
  EXPECT_THAT(Jobs(), IsEmpty());
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  EXPECT_EQ(pass_->tally().failed_blocks, 1);
  EXPECT_THAT(pass_->tally().last_trouble, HasSubstr("the disk is on fire"));
}

TEST_F(TypedDisks, SourceStaysIfAnotherHolderIsLostInMidMove) {
  BeginWith("DAA");
  const BlockRow row = HeldUnder("COLD", {.replication = 2}, {0, 1});
  Offer(row);
  const Job job = OnlyJob();
  nodes_[1].Disconnect();
  Do(job);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
}

TEST_F(TypedDisks, BlockThatIsReopenedOrDeletedInMidMoveIsLeftAlone) {
  BeginWith("DA");
  BlockRow reopened = HeldUnder("COLD", {.replication = 1}, {0});
  const BlockRow deleted = HeldUnder("COLD", {.replication = 1}, {0});
  Offer(reopened);
  Offer(deleted);
  ASSERT_THAT(Jobs(), SizeIs(2));
  reopened.state = BlockState::kUnderConstruction;
  Commit(reopened);
  Delete(deleted);
  EXPECT_THAT(Jobs(), IsEmpty());
  EXPECT_THAT(DoomedOn(0), ElementsAre(deleted.id));
  const TieringPass::Tally tally = pass_->tally();
  EXPECT_EQ(tally.pending_blocks + tally.failed_blocks + tally.stuck_blocks, 0);
}

TEST_F(TypedDisks, AbsentTargetIsAwaitedForAWhile) {
  BeginWith("DA");
  const BlockRow row = HeldUnder("COLD", {.replication = 1}, {0});
  nodes_[1].Disconnect();
  Offer(row);
  Wait(std::chrono::seconds(40));
  EXPECT_EQ(pass_->tally().pending_blocks, 1);
  nodes_[1].Join(*manager_);
  Wait(std::chrono::seconds(10));
  Heal();
  EXPECT_THAT(HoldersOf(row), ElementsAre(1));
}

TEST_F(TypedDisks, LosingTheRoleBreaksAPassOffAndTheCopyIsTrimmedByPolicy) {
  BeginWith("DA");
  SetRoom(1, kGiB);
  const BlockRow row = HeldUnder("COLD", {.replication = 1}, {0});
  Offer(row);
  ASSERT_THAT(OnlyJob().targets(), ElementsAre(Pair(_, 1)));
  Follow();
  EXPECT_TRUE(pass_->tally().broken_off);
  EXPECT_EQ(manager_->tiering().backlog(), 0);
  nodes_[1].Store(row, 0, CrcAt(0));
  Reopen();
  Wait(std::chrono::seconds(20));
  Heal();
  EXPECT_THAT(HoldersOf(row), ElementsAre(1));
}

}  // namespace
}  // namespace weft::namenode::test
