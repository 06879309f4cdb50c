#include <future>

#include "datanode/transfer/buffer_budget.h"
#include "datanode_fixture.h"

namespace weft::datanode {
namespace {

using test::Must;
using testing::HasSubstr;

TEST(BufferBudgets, LeaveRoomForTheNodesDownstream) {
  BufferBudget budget(800, Duration::zero());
  const BufferBudget::Share head = Must(budget.Take(600, 2));
  EXPECT_FALSE(budget.Take(1, 2));
  const BufferBudget::Share middle = Must(budget.Take(100, 1));
  EXPECT_FALSE(budget.Take(1, 1));
  const BufferBudget::Share tail = Must(budget.Take(100, 0));
  EXPECT_FALSE(budget.Take(1, 0));
}

TEST(BufferBudgets, HandRoomToAWaiterButDoNotLetOneWaitInVain) {
  BufferBudget budget(800, std::chrono::minutes(10));
  EXPECT_FALSE(budget.Take(801, 0));
  BufferBudget::Share held = Must(budget.Take(400, 0));
  ASSERT_TRUE(budget.plentiful());
  auto waiter = std::async(std::launch::async, [&] { return budget.Take(401, 0); });
  EXPECT_TRUE(test::Eventually([&] { return !budget.plentiful(); }));
  held.reset();
  EXPECT_FALSE(budget.plentiful());
  EXPECT_TRUE(waiter.get());
}

// It has 170 transfers, and 21 MiB for their buffers.
class SmallestDataNode : public DataNodeFixture {
 protected:
  SmallestDataNode() {
    Configure("weft.memory.budget", "64m");
    Configure("dfs.client.socket-timeout", "8s");
  }
};

TEST_F(SmallestDataNode, TakesTurnsAmongOpenWritersWhosePacketsDoNotAllFit) {
  const Nodes nodes = StartNodes(1);
  const std::string data = test::Pattern(4 * kMiB);
  std::deque<RawWriter> writers;
  for (int id = 1; id <= 8; ++id) {
    writers.emplace_back(nodes, CreateRequest(TestBlock(id))).Put({.offset = 0}, data);
  }
  for (RawWriter& writer : writers) writer.Put({.offset = data.size(), .last = true});
  ExpectHolds(0, TestBlock(8), data);
}

TEST_F(SmallestDataNode, RefusesAPacketWhileAStalledOneHasTheRoom) {
  const Nodes nodes = StartNodes(1);
  const std::string data = test::Pattern(12 * kMiB);
  const std::string sums = ChunkSums(data);
  std::string opening;
  wire::AppendPacketHeader({.checksum_bytes = static_cast<std::uint32_t>(sums.size()),
                            .data_bytes = static_cast<std::uint32_t>(data.size())},
                           opening);
  RawWriter stalled(nodes, CreateRequest(TestBlock(1)));
  // More than sockets hold, so the DataNode has begun to read it.
  ASSERT_OK(stalled.socket().Send(
      {AsBytes(opening), AsBytes(sums), AsBytes(data).first(data.size() - 1)}));

  RawWriter refused(nodes, CreateRequest(TestBlock(2)));
  ASSERT_OK(refused.socket().Send({AsBytes(opening)}));
  EXPECT_EQ(refused.Ack(), Statuses{hadoop::ERROR});
  EXPECT_THAT(refused.cause(), HasSubstr("HADOOP_HEAPSIZE_MAX"));

  stalled.socket().Shutdown();
  RawWriter(nodes, CreateRequest(TestBlock(3))).Put({.offset = 0}, data);
}

TEST_F(SmallestDataNode, RefusesMoreTransfersThanItHasMemoryFor) {
  Configure("dfs.client.socket-timeout", "60s");
  const Nodes nodes = StartNodes(1);
  std::deque<RawWriter> writers;
  for (int id = 1; id <= 170; ++id) {
    ASSERT_EQ(writers.emplace_back(nodes, CreateRequest(TestBlock(id))).response().status(),
              hadoop::SUCCESS);
  }
  EXPECT_REFUSED(RawWriter(nodes, CreateRequest(TestBlock(171))).response(), hadoop::ERROR,
                 "170 transfers (its memory budget");
}

}  // namespace
}  // namespace weft::datanode
