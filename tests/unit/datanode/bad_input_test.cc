#include "datanode_fixture.h"

namespace weft::datanode {
namespace {

using hadoop::ERROR_INVALID;
using hadoop::ERROR_UNSUPPORTED;
using namespace std::string_literals;

// Whatever a test sends, the DataNode must still serve and keep what it had.
class BadTransferInput : public DataNodeFixture {
 protected:
  void SetUp() override { RawWriter({node_}, CreateRequest(TestBlock(100))).PutRest("before"); }
  void TearDown() override {
    RawWriter({node_}, CreateRequest(TestBlock(101))).PutRest("after");
    ExpectHolds(0, TestBlock(100), "before");
  }

  hadoop::BlockOpResponse AnswerTo(std::string_view bytes) {
    wire::Socket socket = Dial(node_);
    test::Must(socket.Send({AsBytes(bytes)}));
    return ReceiveResponse(socket);
  }

  hadoop::BlockOpResponse AnswerTo(const hadoop::OpWriteBlock& request) {
    return Exchange(node_, wire::Op::kWriteBlock, request);
  }

  // After one good chunk, `send` must be refused, and store nothing.
  void ExpectPacketRefused(const std::function<void(RawWriter&)>& send, std::string_view cause) {
    const hadoop::ExtendedBlock block = TestBlock(++blocks_);
    RawWriter writer({node_}, CreateRequest(block));
    writer.Put({}, test::Pattern(512));
    send(writer);
    EXPECT_EQ(writer.Ack(), Statuses{ERROR_INVALID}) << cause;
    EXPECT_THAT(writer.cause(), testing::HasSubstr(cause));
    EXPECT_REFUSED(Exchange(node_, wire::Op::kReadBlock, ReadRequest(block, 0, 513)), ERROR_INVALID,
                   "has 512 bytes");
  }

  const hadoop::DatanodeInfo node_ = StartNode(0);
  std::int64_t blocks_ = 0;
};

TEST_F(BadTransferInput, MalformedOperationsAreNamed) {
  EXPECT_REFUSED(AnswerTo("\x00\x1b\x51"s), ERROR_INVALID, "version 27");
  EXPECT_REFUSED(AnswerTo("\x00\x1c\x07"s), ERROR_INVALID, "operation 7");
  EXPECT_REFUSED(AnswerTo("\x00\x1c\x5b"s), ERROR_INVALID, "operation 91");
  EXPECT_REFUSED(AnswerTo("\x00\x1c\x51\x03\xff\xff\xff"s), ERROR_INVALID, "OpReadBlock");
  EXPECT_REFUSED(AnswerTo("\x00\x1c\x50\x00"s), ERROR_INVALID, "OpWriteBlock");
  EXPECT_REFUSED(AnswerTo("\x00\x1c\x50\xff\xff\xff\x7f"s), ERROR_INVALID, "limit");
}

TEST_F(BadTransferInput, AnErrorSurvivesInputThatWasNeverRead) {
  EXPECT_REFUSED(AnswerTo("\x00\x1c\x07"s + test::Pattern(16 * kMiB)), ERROR_INVALID,
                 "operation 7");
}

TEST_F(BadTransferInput, WhatIsNotOfferedSaysSo) {
  EXPECT_REFUSED(AnswerTo("\x00\x1c\x53"s), ERROR_UNSUPPORTED, "REPLACE_BLOCK");
}

TEST_F(BadTransferInput, AStageMustSuitItsWriter) {
  EXPECT_REFUSED(
      AnswerTo(RecoveryRequest(hadoop::OpWriteBlock::DATA_STREAMING, TestBlock(100), 2, 6)),
      ERROR_INVALID, "DATA_STREAMING");
  hadoop::OpWriteBlock nameless =
      RecoveryRequest(hadoop::OpWriteBlock::PIPELINE_SETUP_APPEND, TestBlock(100), 2, 6);
  nameless.mutable_header()->set_client_name("");
  EXPECT_REFUSED(AnswerTo(nameless), ERROR_INVALID, "needs a client name");
}

TEST_F(BadTransferInput, SenselessWritesAreRefused) {
  EXPECT_REFUSED(AnswerTo(CreateRequest(TestBlock(1), {.chunk_bytes = 0})), ERROR_INVALID,
                 "0 bytes per checksum");
  EXPECT_REFUSED(AnswerTo(CreateRequest(TestBlock(100))), hadoop::ERROR_EXISTS, "blk_100");
  EXPECT_REFUSED(AnswerTo(RecoveryRequest(hadoop::OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY,
                                          TestBlock(1), 2, 0)),
                 hadoop::ERROR, "blk_1");
  hadoop::ExtendedBlock foreign = TestBlock(1);
  foreign.set_pool_id("BP-other");
  EXPECT_REFUSED(AnswerTo(CreateRequest(foreign)), ERROR_INVALID, "block pool BP-other");
  EXPECT_REFUSED(RawWriter(Nodes(513, node_), CreateRequest(TestBlock(1))).response(),
                 ERROR_INVALID, "limit of 512");
}

TEST_F(BadTransferInput, MisshapenPacketsAreRefused) {
  ExpectPacketRefused([](RawWriter& writer) { writer.Send({.offset = 1024}, "x"); }, "gap");
  ExpectPacketRefused([](RawWriter& writer) { writer.Send({.offset = 513, .last = true}); }, "gap");
  ExpectPacketRefused([](RawWriter& writer) { writer.Send({.offset = 100, .last = true}); },
                      "512 bytes are stored");
  ExpectPacketRefused([](RawWriter& writer) { writer.SendWithSums({.offset = 512}, "x", ""); },
                      "4 bytes of checksums, not 0");
  ExpectPacketRefused([](RawWriter& writer) { writer.Send({.offset = 500}, test::Pattern(600)); },
                      "chunk");
  ExpectPacketRefused(
      [](RawWriter& writer) {
        test::Must(writer.socket().Send({AsBytes(std::string(64, '\xff'))}));
      },
      "packet");
}

}  // namespace
}  // namespace weft::datanode
