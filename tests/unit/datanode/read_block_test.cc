#include "datanode_fixture.h"
#include "hadoop/client_datanode.pb.h"

namespace weft::datanode {
namespace {

class BlockReads : public DataNodeFixture {
 protected:
  BlockReads() { RawWriter({node_}, CreateRequest(block_)).PutRest(data_); }

  hadoop::BlockOpResponse Attempt(const hadoop::ExtendedBlock& block, std::uint64_t offset,
                                  std::uint64_t length) {
    return Exchange(node_, wire::Op::kReadBlock, ReadRequest(block, offset, length));
  }

  const hadoop::DatanodeInfo node_ = StartNode(0);
  const hadoop::ExtendedBlock block_ = TestBlock(7, 5);
  const std::string data_ = test::Pattern((2 * kMiB) + 700);
};

TEST_F(BlockReads, CoverTheRangeWithWholeChunksOnOneConnection) {
  struct Case {
    std::uint64_t offset, length, first;
    std::vector<std::uint64_t> packet_ends;
  };
  wire::Socket socket = Dial(node_);
  hadoop::ClientReadStatus status;
  status.set_status(hadoop::CHECKSUM_OK);
  for (const Case& range :
       std::vector<Case>{{0, 0, 0, {}},
                         {0, 1, 0, {512}},
                         {511, 2, 0, {1024}},
                         {kMiB - 1, 2, kMiB - 512, {kMiB, kMiB + 512}},
                         {data_.size() - 1, 1, (2 * kMiB) + 512, {data_.size()}},
                         {600, data_.size() - 600, 512, {kMiB, 2 * kMiB, data_.size()}}}) {
    const RawRead read = ReadOn(socket, ReadRequest(block_, range.offset, range.length));
    EXPECT_EQ(read.response.read_op_checksum_info().chunk_offset(), range.first);
    EXPECT_EQ(read.packet_ends, range.packet_ends);
    EXPECT_TRUE(read.bytes == data_.substr(range.first, read.bytes.size()));
    ASSERT_OK(wire::SendMessage(socket, status));
  }
}

TEST_F(BlockReads, LeaveOutChecksumsOnRequest) {
  hadoop::OpReadBlock request = ReadRequest(block_, 0, data_.size());
  request.set_send_checksums(false);
  wire::Socket socket = Dial(node_);
  const RawRead read = ReadOn(socket, request);
  EXPECT_EQ(read.response.read_op_checksum_info().checksum().type(), hadoop::CHECKSUM_NULL);
  EXPECT_TRUE(read.bytes == data_);
}

TEST_F(BlockReads, ServeTheSameOrANewerStampOnly) {
  EXPECT_EQ(Attempt(TestBlock(7, 4), 0, 1).status(), hadoop::SUCCESS);
  EXPECT_REFUSED(Attempt(TestBlock(7, 6), 0, 1), hadoop::ERROR, "stamp");
  EXPECT_REFUSED(Attempt(TestBlock(8), 0, 1), hadoop::ERROR, "blk_8");
}

TEST_F(BlockReads, RefuseRangesBeyondTheReplica) {
  const std::string cause = fmt::format("has {} bytes", data_.size());
  EXPECT_REFUSED(Attempt(block_, 1, data_.size()), hadoop::ERROR_INVALID, cause);
  EXPECT_REFUSED(Attempt(block_, data_.size() + 1, 0), hadoop::ERROR_INVALID, cause);
  EXPECT_REFUSED(Attempt(block_, 2, UINT64_MAX), hadoop::ERROR_INVALID, cause);
}

TEST_F(BlockReads, IpcGivesLengthsAndNodeInfoAndRefusesTheRest) {
  EXPECT_EQ(test::Must(VisibleLength(0, block_)), data_.size());
  EXPECT_FAILS(VisibleLength(0, TestBlock(8)), Code::kReplicaNotFound, "blk_8");
  hadoop::ExtendedBlock foreign = block_;
  foreign.set_pool_id("BP-other");
  EXPECT_FAILS(VisibleLength(0, foreign), Code::kInvalidArgument, "BP-other");

  hadoop::GetDatanodeInfoResponse info;
  ASSERT_OK(CallIpc(0, "getDatanodeInfo", hadoop::Empty(), info));
  EXPECT_THAT(info.local_info().software_version(), testing::ContainsRegex("[0-9]\\.[0-9]"));
  EXPECT_FAILS(CallIpc(0, "deleteBlockPool", hadoop::Empty(), info), Code::kUnsupported,
               "deleteBlockPool");
}

}  // namespace
}  // namespace weft::datanode
