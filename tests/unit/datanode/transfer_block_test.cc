#include "datanode_fixture.h"
#include "unit/journal/files.h"

namespace weft::datanode {
namespace {

class BlockTransfers : public DataNodeFixture {
 protected:
  using Write = hadoop::OpWriteBlock;

  /// Asks the first node to copy its replica.
  hadoop::BlockOpResponse Transfer(const hadoop::ExtendedBlock& block, const Nodes& targets) const {
    hadoop::OpTransferBlock request;
    *request.mutable_header() = CreateRequest(block).header();
    request.mutable_targets()->Add(targets.begin(), targets.end());
    return Exchange(nodes[0], wire::Op::kTransferBlock, request);
  }

  static Write CopyRequest(const hadoop::ExtendedBlock& block) {
    Write request = CreateRequest(block);
    request.mutable_header()->set_client_name("");
    return request;
  }

  const Nodes nodes = StartNodes(2);
  const std::string data = test::Pattern(kMiB + 77);
};

TEST_F(BlockTransfers, AReplicaBeingWrittenGoesOnAtTheNewNode) {
  std::int64_t id = 0;
  for (const std::size_t length : {0UL, 1UL, 512UL, 700'001UL}) {
    RawWriter first({nodes[0]}, CreateRequest(TestBlock(++id)));
    first.Put({}, data.substr(0, length));
    ASSERT_EQ(Transfer(TestBlock(id), {nodes[1]}).status(), hadoop::SUCCESS);
    EXPECT_EQ(test::Must(VisibleLength(1, TestBlock(id))), length);
    EXPECT_TRUE(test::Eventually([&] { return Heard(1).replicas.contains(id); }));
    EXPECT_EQ(Heard(1).replicas[id].state(), proto::ReportedReplica::BEING_WRITTEN);

    // The writer may have heard of fewer bytes than were copied.
    const std::size_t acked = length / 2;
    RawWriter(nodes,
              RecoveryRequest(Write::PIPELINE_SETUP_STREAMING_RECOVERY, TestBlock(id), 2, acked))
        .PutRest(data, RoundDown(acked, 512));
    ExpectHolds(1, TestBlock(id, 2), data);
  }
}

TEST_F(BlockTransfers, AFinalizedReplicaReplacesAStaleOneAndKeepsItsStamp) {
  RawWriter({nodes[1]}, CreateRequest(TestBlock(1))).Put({}, "stale");
  RawWriter({nodes[0]}, CreateRequest(TestBlock(1, 3), {ChecksumType::kNull, 100})).PutRest(data);
  ASSERT_EQ(Transfer(TestBlock(1, 2), {nodes[1]}).status(), hadoop::SUCCESS);
  ExpectHolds(1, TestBlock(1, 3), data);
}

TEST_F(BlockTransfers, AFailureSaysWhichEndIsAtFault) {
  const hadoop::BlockOpResponse absent = Transfer(TestBlock(1), {nodes[1]});
  EXPECT_REFUSED(absent, hadoop::ERROR, "no replica of blk_1");
  EXPECT_EQ(absent.first_bad_link(), "");

  RawWriter({nodes[0]}, CreateRequest(TestBlock(1))).PutRest(data);
  EXPECT_REFUSED(Transfer(TestBlock(1), {}), hadoop::ERROR_INVALID, "one target, not 0");
  disk(1).SetFull(true);
  EXPECT_EQ(Transfer(TestBlock(1), {nodes[1]}).first_bad_link(), LinkOf(nodes[1]));
  StopNode(1);
  EXPECT_EQ(Transfer(TestBlock(1), {nodes[1]}).first_bad_link(), LinkOf(nodes[1]));
}

TEST_F(BlockTransfers, RotIsReportedAndNotPassedOnUnderFreshChecksums) {
  const std::string root = ConfigOf(0).GetString("dfs.datanode.data.dir", "");
  std::int64_t id = 0;
  for (const ChecksumType type : {ChecksumType::kCrc32c, ChecksumType::kNull}) {
    for (const bool finalized : {true, false}) {
      SCOPED_TRACE(++id);
      RawWriter writer({nodes[0]}, CreateRequest(TestBlock(id), {type, 512}));
      writer.Put({}, data.substr(0, kMiB));
      if (finalized) writer.PutRest(data, kMiB);
      test::FlipBit(fmt::format("{}/blocks/{}/0/0/blk_{}", root, kTestPool, id), kMiB / 2);
      const hadoop::BlockOpResponse response = Transfer(TestBlock(id), {nodes[1]});
      EXPECT_EQ(response.status(), hadoop::ERROR_CHECKSUM);
      EXPECT_EQ(response.first_bad_link(), "");
      EXPECT_FAILS(VisibleLength(1, TestBlock(id)), Code::kReplicaNotFound, "blk_");
      if (!finalized) writer.PutRest(data, kMiB);
      EXPECT_TRUE(test::Eventually([&] { return Heard(0).damaged.contains(id); }));
    }
  }
}

TEST_F(BlockTransfers, ACopyCountsOnlyOnceItIsWhole) {
  std::int64_t id = 0;
  for (const auto stage :
       {Write::PIPELINE_SETUP_CREATE, Write::TRANSFER_RBW, Write::TRANSFER_FINALIZED}) {
    const hadoop::ExtendedBlock block = TestBlock(++id);
    Write request =
        stage == Write::PIPELINE_SETUP_CREATE ? CopyRequest(block) : CreateRequest(block);
    request.set_stage(stage);
    RawWriter writer({nodes[0]}, request);
    writer.Put({.sync = true}, data.substr(0, kMiB));
    EXPECT_FAILS(VisibleLength(0, block), Code::kReplicaNotFound, "blk_");
    writer.PutRest(data, kMiB);
    EXPECT_EQ(ReadStart(nodes[0], block, data.size()), data);
  }
}

TEST_F(BlockTransfers, ACopyGoesDownAChain) {
  RawWriter(nodes, CopyRequest(TestBlock(1))).PutRest(data);
  for (const int node : {0, 1}) ExpectHolds(node, TestBlock(1), data);
}

}  // namespace
}  // namespace weft::datanode
