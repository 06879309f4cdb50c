// Repair among a thousand DataNodes. WEFT_REPAIR_BLOCKS sets how many blocks are lost.

#include <cstdlib>
#include <set>

#include "blocks_fixture.h"
#include "common/text.h"
#include "namenode/blocks/repair/repairer.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

class LargeCluster : public BlocksFixture {
 protected:
  static constexpr int kNodes = 1000;
  static constexpr int kRacks = 50;
  static constexpr int kDisks = 12;

  void SetUp() override {
    std::vector<std::string> racks;
    racks.reserve(kNodes);
    for (int number = 0; number < kNodes; ++number) {
      racks.push_back(fmt::format("/{}", number % kRacks));
      FakeDataNode& node = nodes_.emplace_back(number);
      node.hello.set_ip(fmt::format("127.1.{}.{}", number / 256, number % 256));
      node.heartbeat.set_active_transfers(1 + (number % 7));
      for (int disk = 1; disk < kDisks; ++disk) {
        *node.heartbeat.add_disks() = node.heartbeat.disks(0);
        node.heartbeat.mutable_disks(disk)->set_disk_id(fmt::format("DS-{}-{}", number, disk));
      }
    }
    SetRacks(racks);
    Set("dfs.datanode.scan.period.hours", "-1");
  }

  /// It is complete, and a restart will bring its pieces' reports.
  void Lay(const BlockLayout& layout, const std::vector<int>& holders) {
    BlockRow row = NewBlock(layout, layout.policy ? kFullStripe : 100);
    row.targets = std::vector<BlockTarget>();
    catalog_.Put(row);
    for (int position = 0; position < std::ssize(holders); ++position) {
      nodes_[holders[position]].Store(row, layout.policy ? position : 0);
    }
  }

  void JoinAll() {
    Restart();
    manager_->EnterSafeMode();
    for (FakeDataNode& node : nodes_) {
      node.Join(*manager_);
      for (int disk = 1; disk < kDisks; ++disk) {
        proto::ReportSlice slice;
        slice.set_disk_id(node.heartbeat.disks(disk).disk_id());
        slice.set_epoch(epoch_.value());
        slice.set_last(true);
        Must(node.Say(slice));
      }
      node.replicas.clear();
    }
    manager_->CatchUp();
    Must(manager_->LeaveSafeMode());
  }

  /// Carries out the tasks that have been sent, and returns the node of each.
  std::vector<int> Serve() {
    std::vector<std::pair<int, proto::Task>> tasks;
    manager_->CatchUp();
    for (int number = 0; number < kNodes; ++number) {
      for (const proto::FromNameNode& message : nodes_[number].link->TakeSent()) {
        for (const proto::Task& task : message.tasks().tasks()) tasks.emplace_back(number, task);
      }
    }
    std::vector<int> runners;
    for (const auto& [number, task] : tasks) {
      FakeDataNode& node = nodes_[runners.emplace_back(number)];
      const BlockId id(task.restore().block().block_id());
      node.Store(*Must(catalog_.FindBlock(id)),
                 static_cast<int>(task.restore().targets(0).index()));
      node.replicas.clear();
      proto::FromDataNode answer;
      answer.mutable_task_results()->add_results()->set_id(task.id());
      Must(node.session->Receive(answer));
    }
    return runners;
  }
};

TEST_F(LargeCluster, ALostNodesBlocksAreSpreadOverAllWithALimitOnTasks) {
  const char* asked = std::getenv("WEFT_REPAIR_BLOCKS");  // NOLINT(concurrency-mt-unsafe)
  const std::size_t blocks =
      asked != nullptr ? ParseInteger<std::size_t>(asked).value() : kMaxRepairTasks + 1000;
  for (std::size_t block = 0; block < blocks; ++block) {
    Lay({.replication = 2}, {0, 1 + static_cast<int>(block % (kNodes - 1))});
  }
  JoinAll();
  nodes_[0].Disconnect();

  std::size_t made = 0;
  std::set<int> targets;
  for (std::vector<int> runners = Serve(); !runners.empty(); runners = Serve()) {
    ASSERT_LE(runners.size(), kMaxRepairTasks);
    made += runners.size();
    targets.insert(runners.begin(), runners.end());
  }
  // One task each: none had to be moved to another rack afterwards.
  EXPECT_EQ(made, blocks);
  EXPECT_EQ(targets.size(), kNodes - 1);
}

TEST_F(LargeCluster, AGroupsPieceGoesToARackThatItLacks) {
  constexpr int kGroups = 300;
  for (int group = 0; group < kGroups; ++group) Lay(Rs32(), {1, 2, 3, 4});
  JoinAll();
  std::size_t made = 0;
  for (std::vector<int> runners = Serve(); !runners.empty(); runners = Serve()) {
    for (const int runner : runners)
      EXPECT_THAT(runner % kRacks, testing::Not(testing::AnyOf(1, 2, 3, 4)));
    made += runners.size();
  }
  EXPECT_EQ(made, kGroups);
}

TEST_F(LargeCluster, TheOnlyNodeWithRoomIsFound) {
  constexpr int kRoomy = 777;
  for (int number = 0; number < kNodes; ++number) {
    if (number == kRoomy) continue;
    for (auto& disk : *nodes_[number].heartbeat.mutable_disks()) disk.set_remaining_bytes(0);
  }
  for (int block = 0; block < 20; ++block) Lay({.replication = 2}, {block});
  JoinAll();
  EXPECT_EQ(Serve(), std::vector<int>(20, kRoomy));
}

}  // namespace
}  // namespace weft::namenode::test
