#include "datanode_fixture.h"

namespace weft::datanode {
namespace {

class BlockAppends : public DataNodeFixture {
 protected:
  static constexpr auto kAppend = hadoop::OpWriteBlock::PIPELINE_SETUP_APPEND;
  static constexpr auto kRecovery = hadoop::OpWriteBlock::PIPELINE_SETUP_APPEND_RECOVERY;

  /// Stores the first `length` bytes under stamp 1.
  void Store(const Nodes& nodes, std::int64_t id, std::size_t length, ec::ChecksumSpec spec = {}) {
    RawWriter(nodes, CreateRequest(TestBlock(id), spec)).PutRest(data.substr(0, length));
  }

  /// As clients do: first what fills the chunk, in a packet of its own.
  void AppendRest(RawWriter& writer, std::size_t from, std::size_t chunk_bytes = 512) {
    ASSERT_EQ(writer.response().status(), hadoop::SUCCESS) << writer.response().message();
    const std::size_t aligned = RoundUp(from, chunk_bytes);
    if (aligned > from) writer.Put({.offset = from}, data.substr(from, aligned - from));
    writer.PutRest(data, aligned);
  }

  const std::string data = test::Pattern(kMiB + 77);
};

TEST_F(BlockAppends, CarryOnFromAnyLengthUnderANewStampOrTheSame) {
  const Nodes nodes = StartNodes(2);
  std::int64_t id = 0;
  for (const std::size_t length : {1UL, 511UL, 512UL, 513UL, 400'001UL}) {
    for (const std::uint64_t stamp : {1, 2}) {
      Store(nodes, ++id, length);
      RawWriter writer(nodes, RecoveryRequest(kAppend, TestBlock(id), stamp, length));
      EXPECT_EQ(test::Must(VisibleLength(1, TestBlock(id))), length);
      AppendRest(writer, length);
      for (const int node : {0, 1}) ExpectHolds(node, TestBlock(id, stamp), data);
    }
  }
}

TEST_F(BlockAppends, FlushesWithinTheFirstChunkAreResentFromWhereTheAppendBegan) {
  const Nodes nodes = StartNodes(1);
  Store(nodes, 1, 100);
  RawWriter writer(nodes, RecoveryRequest(kAppend, TestBlock(1), 2, 100));
  for (const std::size_t end : {101, 300, 512}) {
    writer.Put({.offset = 100}, data.substr(100, end - 100));
    EXPECT_EQ(ReadStart(nodes[0], TestBlock(1, 2), end), data.substr(0, end));
  }
  writer.PutRest(data, 512);
  ExpectHolds(0, TestBlock(1, 2), data);
}

TEST_F(BlockAppends, AnotherChecksumIsTranslatedToTheReplicas) {
  const Nodes nodes = StartNodes(2);
  const std::vector<ec::ChecksumSpec> specs = {
      {}, {ChecksumType::kCrc32, 512}, {ChecksumType::kNull, 512}, {ChecksumType::kCrc32c, 700}};
  std::int64_t id = 0;
  for (const ec::ChecksumSpec stored : specs) {
    for (const ec::ChecksumSpec sent : specs) {
      Store(nodes, ++id, 1000, stored);
      hadoop::OpWriteBlock request = RecoveryRequest(kAppend, TestBlock(id), 2, 1000);
      *request.mutable_requested_checksum() = CreateRequest({}, sent).requested_checksum();
      RawWriter writer(nodes, request);
      writer.Put({.offset = 1000}, data.substr(1000, 3));
      AppendRest(writer, 1000, sent.chunk_bytes);
      ExpectHolds(1, TestBlock(id, 2), data);

      wire::Socket socket = Dial(nodes[0]);
      const RawRead read = ReadOn(socket, ReadRequest(TestBlock(id, 2), 0, data.size()));
      EXPECT_EQ(read.response.read_op_checksum_info().checksum().SerializeAsString(),
                CreateRequest({}, stored).requested_checksum().SerializeAsString());
    }
  }
}

TEST_F(BlockAppends, BytesThatFailTheAppendersChecksumGetNoOther) {
  const Nodes nodes = StartNodes(1);
  Store(nodes, 1, 512, {ChecksumType::kCrc32, 512});
  RawWriter writer(nodes, RecoveryRequest(kAppend, TestBlock(1), 2, 512));
  writer.SendWithSums({.offset = 512}, "wrong", ChunkSums("right"));
  EXPECT_EQ(writer.Ack(), Statuses{hadoop::ERROR_CHECKSUM});
  EXPECT_REFUSED(Exchange(nodes[0], wire::Op::kReadBlock, ReadRequest(TestBlock(1), 0, 513)),
                 hadoop::ERROR_INVALID, "has 512 bytes");
}

// HDFS-7203.
TEST_F(BlockAppends, AnAppenderWithAStaleLengthChangesNothing) {
  const Nodes nodes = StartNodes(1);
  Store(nodes, 1, 1000);
  for (const auto stage : {kAppend, kRecovery}) {
    for (const std::uint64_t length : {999, 1001}) {
      EXPECT_REFUSED(RawWriter(nodes, RecoveryRequest(stage, TestBlock(1), 2, length)).response(),
                     hadoop::ERROR, "1000 bytes");
    }
  }
  ExpectHolds(0, TestBlock(1), data.substr(0, 1000));
}

TEST_F(BlockAppends, RecoveryTakesNodesThatHadBegunAndNodesThatHadNot) {
  const Nodes nodes = StartNodes(2);
  Store(nodes, 1, 1000);
  const RawWriter begun({nodes[0]}, RecoveryRequest(kAppend, TestBlock(1), 2, 1000));
  ASSERT_EQ(begun.response().status(), hadoop::SUCCESS);
  EXPECT_NE(
      RawWriter({nodes[0]}, RecoveryRequest(kAppend, TestBlock(1), 3, 1000)).response().status(),
      hadoop::SUCCESS);

  RawWriter writer(nodes, RecoveryRequest(kRecovery, TestBlock(1), 4, 1000));
  AppendRest(writer, 1000);
  for (const int node : {0, 1}) ExpectHolds(node, TestBlock(1, 4), data);
}

}  // namespace
}  // namespace weft::datanode
