#include "namenode/blocks/placement.h"

#include <set>

#include "blocks_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using testing::SizeIs;
using testing::UnorderedElementsAre;

// Placement is random, so what must always hold is checked over many draws.
constexpr int kPlacementDraws = 50;

class PlacementTest : public BlocksFixture {
 protected:
  // The numbers of the chosen nodes.
  std::vector<int> Choose(const PlacementRequest& request) const {
    std::vector<int> numbers;
    for (const BlockTarget& target : weft::test::Must(manager_->ChooseTargets(request))) {
      numbers.push_back(std::stoi(target.node_uuid.substr(2)));
    }
    EXPECT_THAT(std::set(numbers.begin(), numbers.end()), SizeIs(numbers.size()));
    return numbers;
  }

  void SetRemaining(int node, std::uint64_t bytes) {
    nodes_[node].heartbeat.mutable_disks(0)->set_remaining_bytes(bytes);
    nodes_[node].Beat();
  }
};

TEST_F(PlacementTest, ReplicasGoLocalThenTwoInAnotherRack) {
  SetRacks({"/a", "/a", "/b", "/b", "/c", "/c"});
  Start(6);
  EXPECT_EQ(manager_->Topology().racks, 3);
  for (int draw = 0; draw < kPlacementDraws; ++draw) {
    const auto chosen = Choose({.layout = {.replication = 3}, .client_host = "127.0.1.1"});
    ASSERT_THAT(chosen, SizeIs(3));
    EXPECT_EQ(chosen[0], 1);
    EXPECT_NE(chosen[1] / 2, 0);
    EXPECT_EQ(chosen[1] / 2, chosen[2] / 2);
  }
}

TEST_F(PlacementTest, GroupSpreadsEvenlyOverUnevenRacks) {
  const std::vector<std::string> racks = {"/a", "/a", "/a", "/a", "/a", "/b", "/b", "/b", "/c"};
  SetRacks(racks);
  Start(9);
  std::set<int> ever_chosen;
  for (int draw = 0; draw < 4 * kPlacementDraws; ++draw) {
    std::multiset<std::string> used;
    for (const int node : Choose({.layout = Rs32()})) {
      used.insert(racks[node]);
      ever_chosen.insert(node);
    }
    EXPECT_THAT(used, ElementsAre("/a", "/a", "/b", "/b", "/c"));
  }
  EXPECT_THAT(ever_chosen, SizeIs(9));
}

TEST_F(PlacementTest, FullNodesDoNotCostTheSquareOfTheirNumber) {
  constexpr int kNodes = 1000;
  const HeldRoom held(clock_);
  PlacementContext context{.now = clock_.Now(), .held = held};
  for (int number = 0; number < kNodes; ++number) {
    context.nodes.push_back(std::make_shared<RosterNode>(RosterNode{.live_until = Instant::max()}));
  }
  int looks = 0;
  const Addition addition{.load = [&](const RosterNode& /*node*/) { return ++looks; }};
  EXPECT_FAILS(PlaceMore({}, context, addition), Code::kIo, "1000 full");
  EXPECT_LT(looks, 10 * kNodes);
}

TEST_F(PlacementTest, SmallClusterGivesWhatItHas) {
  Start(3);
  EXPECT_THAT(Choose({.layout = Rs32()}), SizeIs(3));
  EXPECT_THAT(Choose({.layout = {.replication = 10}}), SizeIs(3));
}

TEST_F(PlacementTest, TooFewNodesIsAnErrorThatSaysWhy) {
  Start(0);
  EXPECT_FAILS(manager_->ChooseTargets({}), Code::kIo, "1 DataNode, but none has registered");
  Start(6);
  nodes_[0].Disconnect();
  SetRemaining(1, kMiB - 1);
  nodes_[2].heartbeat.mutable_disks(0)->set_storage_type("RAM_DISK");
  nodes_[2].Beat();
  EXPECT_FAILS(
      manager_->ChooseTargets({.layout = Rs32(), .block_bytes = kMiB, .excluded_uuids = {"dn3"}}),
      Code::kIo,
      "RS-3-2-1024k needs at least 3 DataNodes, but 2 of 6 can be used: 1 dead, 1 excluded by the "
      "writer, 2 full");
}

TEST_F(PlacementTest, FavouredNodesComeFirstIfUsable) {
  Start(6);
  nodes_[0].Disconnect();
  for (int draw = 0; draw < kPlacementDraws; ++draw) {
    EXPECT_THAT(
        Choose({.layout = {.replication = 2},
                .favored_nodes = {"host0", "host1:1", "x:y", "host4:9866", "127.0.1.2", "host5"}}),
        ElementsAre(4, 2));
  }
}

TEST_F(PlacementTest, OnlyADiskWithRoomIsChosen) {
  Start(1);
  proto::DiskUsage& second = *nodes_[0].heartbeat.add_disks();
  second = nodes_[0].heartbeat.disks(0);
  second.set_disk_id("DS-roomy");
  SetRemaining(0, 0);
  for (int draw = 0; draw < kPlacementDraws; ++draw) {
    ASSERT_OK_AND_ASSIGN(const auto targets, manager_->ChooseTargets({.block_bytes = 1}));
    EXPECT_EQ(targets.at(0).disk_id, "DS-roomy");
  }
}

TEST_F(PlacementTest, RoomIsHeldUntilReportedOrChangedOrExpired) {
  Start(2);
  SetRemaining(0, kGiB);
  SetRemaining(1, kGiB);
  const PlacementRequest request{.layout = {.replication = 2}, .block_bytes = kGiB};
  const BlockRow row = NewBlock(request.layout, 1, BlockState::kUnderConstruction);

  manager_->HoldRoom(row, 1);
  manager_->HoldRoom(row, 1);
  EXPECT_FAILS(manager_->ChooseTargets(request), Code::kIo, "2 full");
  nodes_[1].Store(row);
  EXPECT_THAT(Choose(request), ElementsAre(1));
  Commit(row);
  EXPECT_THAT(Choose(request), UnorderedElementsAre(0, 1));

  manager_->HoldRoom(row, 1);
  Pass(std::chrono::minutes(9));
  EXPECT_FAILS(manager_->ChooseTargets(request), Code::kIo, "2 full");
  Pass(std::chrono::minutes(1));
  EXPECT_THAT(Choose(request), UnorderedElementsAre(0, 1));
}

}  // namespace
}  // namespace weft::namenode::test
