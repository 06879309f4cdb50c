#include "datanode_fixture.h"
#include "ec/geometry.h"

namespace weft::datanode {
namespace {

using hadoop::COMPOSITE_CRC;
using hadoop::MD5CRC;

std::string Md5OfChunkSums(std::string_view data) {
  ec::Md5 md5;
  md5.Add(AsBytes(ChunkSums(data)));
  return md5.Finish();
}

std::string WholeCrc(std::string_view data) {
  std::string crc;
  AppendBigEndian(ec::Crc32c(AsBytes(data)), crc);
  return crc;
}

std::string ChecksumIn(const hadoop::BlockOpResponse& response) {
  EXPECT_EQ(response.status(), hadoop::SUCCESS) << response.message();
  return response.checksum_response().block_checksum();
}

class BlockChecksums : public DataNodeFixture {
 protected:
  BlockChecksums() { RawWriter({node_}, CreateRequest(TestBlock(1))).PutRest(data_); }

  hadoop::BlockOpResponse Ask(hadoop::BlockChecksumType type, std::uint64_t length,
                              std::uint64_t stripe_length = 0) {
    hadoop::OpBlockChecksum request;
    *request.mutable_header()->mutable_block() = TestBlock(1, 1, length);
    request.mutable_block_checksum_options()->set_block_checksum_type(type);
    request.mutable_block_checksum_options()->set_stripe_length(stripe_length);
    return Exchange(node_, wire::Op::kBlockChecksum, request);
  }

  const hadoop::DatanodeInfo node_ = StartNode(0);
  const std::string data_ = test::Pattern((2 * kMiB) + 700);
};

TEST_F(BlockChecksums, OfAPrefixAreThoseOfAShorterBlock) {
  for (const std::size_t length : {1UL, 512UL, 513UL, kMiB + 1, data_.size() - 1, data_.size()}) {
    EXPECT_EQ(ChecksumIn(Ask(MD5CRC, length)), Md5OfChunkSums(data_.substr(0, length))) << length;
    EXPECT_EQ(ChecksumIn(Ask(COMPOSITE_CRC, length)), WholeCrc(data_.substr(0, length))) << length;
  }
  EXPECT_EQ(ChecksumIn(Ask(MD5CRC, 0)), Md5OfChunkSums(""));
}

TEST_F(BlockChecksums, DescribeTheWholeReplica) {
  const hadoop::OpBlockChecksumResponse response = Ask(COMPOSITE_CRC, 1).checksum_response();
  EXPECT_EQ(response.bytes_per_crc(), 512);
  EXPECT_EQ(response.crc_per_block(), 4098);
  EXPECT_EQ(response.crc_type(), hadoop::CHECKSUM_CRC32C);
  EXPECT_EQ(response.block_checksum_options().block_checksum_type(), COMPOSITE_CRC);
}

TEST_F(BlockChecksums, GiveACrcForEachStripe) {
  EXPECT_EQ(ChecksumIn(Ask(COMPOSITE_CRC, 2100, 1024)), WholeCrc(data_.substr(0, 1024)) +
                                                            WholeCrc(data_.substr(1024, 1024)) +
                                                            WholeCrc(data_.substr(2048, 52)));
}

TEST_F(BlockChecksums, RefuseWhatTheyCannotAnswer) {
  EXPECT_REFUSED(Ask(COMPOSITE_CRC, 2100, 1000), hadoop::ERROR_INVALID, "stripe length of 1000");
  EXPECT_REFUSED(Ask(MD5CRC, data_.size() + 1), hadoop::ERROR_INVALID, "fewer than");
}

// A group under XOR-2-1-1024k, with internal block i on node i.
class GroupChecksums : public DataNodeFixture {
 protected:
  GroupChecksums() {
    std::array<std::string, 3> blocks{DataBlock(0, data_.size()), DataBlock(1, data_.size()),
                                      DataBlock(0, data_.size())};
    for (std::size_t i = 0; i < blocks[1].size(); ++i) {
      blocks[2][i] = static_cast<char>(blocks[2][i] ^ blocks[1][i]);
    }
    for (int index = 0; index < 3; ++index) {
      RawWriter({nodes_[index]}, CreateRequest(TestBlock(kGroup + index))).PutRest(blocks[index]);
    }
  }

  std::string DataBlock(std::size_t index, std::size_t group_bytes) const {
    std::string block;
    for (std::size_t at = index * kMiB; at < group_bytes; at += 2 * kMiB) {
      block += data_.substr(at, std::min(kMiB, group_bytes - at));
    }
    return block;
  }

  hadoop::OpBlockGroupChecksum Request(const std::vector<int>& located, std::uint64_t length,
                                       hadoop::BlockChecksumType type = MD5CRC) const {
    hadoop::OpBlockGroupChecksum request;
    *request.mutable_header()->mutable_block() = TestBlock(kGroup, 1, data_.size());
    request.mutable_ec_policy()->set_id(4);
    request.set_requested_num_bytes(length);
    request.mutable_block_checksum_options()->set_block_checksum_type(type);
    for (const int index : located) {
      *request.mutable_datanodes()->add_datanodes() = nodes_[index];
      request.add_block_indices(index);
    }
    return request;
  }

  hadoop::BlockOpResponse Ask(const hadoop::OpBlockGroupChecksum& request) {
    return Exchange(nodes_[2], wire::Op::kBlockGroupChecksum, request);
  }

  void ExpectRightChecksums(const std::vector<int>& located) {
    for (const std::size_t length : {100UL, kMiB, kMiB + 1, (2 * kMiB) + 513, data_.size()}) {
      std::string digests = Md5OfChunkSums(DataBlock(0, length));
      if (length > kMiB) digests += Md5OfChunkSums(DataBlock(1, length));
      const hadoop::BlockOpResponse md5 = Ask(Request(located, length));
      EXPECT_EQ(ChecksumIn(md5), ec::Md5OfDigests(digests)) << length;
      EXPECT_EQ(md5.checksum_response().crc_per_block(), 4096);
      EXPECT_EQ(ChecksumIn(Ask(Request(located, length, COMPOSITE_CRC))),
                WholeCrc(data_.substr(0, length)))
          << length;
    }
  }

  static constexpr std::int64_t kGroup = ec::kFirstGroupId.value();
  const Nodes nodes_ = StartNodes(3);
  const std::string data_ = test::Pattern((3 * kMiB) + 700);
};

TEST_F(GroupChecksums, AreTheSameWhicheverBlocksAreLocated) {
  ExpectRightChecksums({0, 1, 2});
  ExpectRightChecksums({2, 1});
  ExpectRightChecksums({0, 2});
}

TEST_F(GroupChecksums, DecodeAroundADeadHolderButNotAroundTwo) {
  StopNode(0);
  ExpectRightChecksums({0, 1, 2});
  StopNode(1);
  EXPECT_REFUSED(Ask(Request({0, 1, 2}, data_.size())), hadoop::ERROR, "blk_");
}

TEST_F(GroupChecksums, RefuseSenselessRequests) {
  EXPECT_REFUSED(Ask(Request({0, 1}, data_.size() + 1)), hadoop::ERROR_INVALID, "fewer than");
  hadoop::OpBlockGroupChecksum request = Request({0, 1}, 1);
  request.set_block_indices(1, 257);
  EXPECT_REFUSED(Ask(request), hadoop::ERROR_INVALID, "its indices");
  request.add_block_indices(2);
  EXPECT_REFUSED(Ask(request), hadoop::ERROR_INVALID, "3 indices");
  request = Request({0, 1}, 1);
  request.mutable_header()->mutable_block()->set_block_id(16);
  EXPECT_REFUSED(Ask(request), hadoop::ERROR_INVALID, "not those of a group");
}

}  // namespace
}  // namespace weft::datanode
