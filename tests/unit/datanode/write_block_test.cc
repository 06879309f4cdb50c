#include <absl/strings/match.h>

#include <future>

#include "datanode_fixture.h"
#include "wire/transfer_server.h"

namespace weft::datanode {
namespace {

using hadoop::ERROR;
using hadoop::ERROR_CHECKSUM;
using hadoop::OpWriteBlock;
using hadoop::SUCCESS;
using testing::HasSubstr;

class BlockWrites : public DataNodeFixture {
 protected:
  // Slots are scratch space, which a replica leaves before it is synced.
  std::vector<std::string> AtRisk(int node) {
    std::vector<std::string> paths = disk(node).Unsynced();
    std::erase_if(paths, [](const std::string& path) { return absl::StrContains(path, "/slots"); });
    return paths;
  }
};

// The tail of a pipeline, which accepts the request and then follows the test's script.
class ScriptedMirror {
 public:
  explicit ScriptedMirror(std::function<void(wire::Socket&)> script)
      : server_(test::Must(
            wire::TransferServer::Start({.address = {"127.0.0.1", 0}},
                                        [this, script = std::move(script)](wire::Socket& socket) {
                                          test::Must(wire::ReceiveOp(socket));
                                          OpWriteBlock request;
                                          test::Must(wire::ReceiveMessage(socket, request));
                                          request_.set_value(request);
                                          hadoop::BlockOpResponse response;
                                          response.set_status(SUCCESS);
                                          test::Must(wire::SendMessage(socket, response));
                                          script(socket);
                                          finished_.get_future().wait();
                                          return false;
                                        }))) {}
  ~ScriptedMirror() { finished_.set_value(); }

  hadoop::DatanodeInfo node() const { return NodeAtPort(server_->port()); }
  OpWriteBlock request() { return request_.get_future().get(); }

 private:
  std::promise<OpWriteBlock> request_;
  std::promise<void> finished_;
  std::unique_ptr<wire::TransferServer> server_;
};

void SkipPacket(wire::Socket& socket) {
  const wire::PacketHeader header = test::Must(wire::ReceivePacketHeader(socket));
  std::string body(header.checksum_bytes + header.data_bytes, '\0');
  test::Must(socket.Receive({AsMutableBytes(body)}));
}

void SendAck(wire::Socket& socket, std::int64_t seqno, const Statuses& statuses) {
  hadoop::PipelineAck ack;
  ack.set_seqno(seqno);
  for (const hadoop::Status status : statuses) ack.add_reply(status);
  test::Must(wire::SendMessage(socket, ack));
}

TEST_F(BlockWrites, EveryNodeOfAPipelineHoldsTheBlockDurably) {
  const Nodes nodes = StartNodes(3);
  std::int64_t id = 0;
  for (const std::size_t length : {0UL, 1UL, 511UL, 512UL, 513UL, 65'025UL, (3 * kMiB) + 7}) {
    const hadoop::ExtendedBlock block = TestBlock(++id);
    const std::string data = test::Pattern(length, id);
    RawWriter(nodes, CreateRequest(block)).PutRest(data);
    for (int node = 0; node < 3; ++node) {
      EXPECT_THAT(AtRisk(node), testing::IsEmpty());
      ExpectHolds(node, block, data);
    }
  }
}

TEST_F(BlockWrites, KeepTheWritersChecksumTypeAndChunkSize) {
  const Nodes nodes = StartNodes(2);
  const std::string data = test::Pattern((2 * kMiB) + 5);
  std::int64_t id = 0;
  for (const ec::ChecksumSpec spec : {ec::ChecksumSpec{ChecksumType::kCrc32, 100},
                                      {ChecksumType::kNull, 512},
                                      {ChecksumType::kCrc32c, kMiB + 1}}) {
    RawWriter(nodes, CreateRequest(TestBlock(++id), spec)).PutRest(data);
    ExpectHolds(1, TestBlock(id), data);
  }
}

TEST_F(BlockWrites, ThousandsOfUnackedPacketsEachGetOneAck) {
  const Nodes nodes = StartNodes(3);
  const std::string data = test::Pattern(3000 * 512UL);
  RawWriter writer(nodes, CreateRequest(TestBlock(1)));
  for (std::size_t offset = 0; offset < data.size(); offset += 512) {
    writer.Send({.offset = offset}, data.substr(offset, 512));
  }
  writer.PutRest(data, data.size());
  ExpectHolds(2, TestBlock(1), data);
}

TEST_F(BlockWrites, FlushedPartialChunksAreVisibleAndGrow) {
  const Nodes nodes = StartNodes(2);
  const std::string data = test::Pattern(1500);
  RawWriter writer(nodes, CreateRequest(TestBlock(1)));
  const auto flush = [&](std::size_t from, std::size_t to) {
    writer.Put({.offset = from}, data.substr(from, to - from));
    writer.Put({.seqno = wire::kHeartbeatSeqno});
    for (int node = 0; node < 2; ++node) {
      EXPECT_EQ(test::Must(VisibleLength(node, TestBlock(1))), to);
      EXPECT_EQ(ReadStart(nodes[node], TestBlock(1), to), data.substr(0, to));
    }
  };
  flush(0, 100);
  flush(0, 700);    // Java sends the partial chunk again.
  flush(700, 900);  // Go sends only what is new.
  flush(900, 1024);
  writer.PutRest(data, 1024);
  ExpectHolds(0, TestBlock(1), data);
}

TEST_F(BlockWrites, ASyncPacketIsAckedOnceDurable) {
  const Nodes nodes = StartNodes(2);
  RawWriter writer(nodes, CreateRequest(TestBlock(1)));
  writer.Put({}, test::Pattern(kMiB));
  EXPECT_THAT(AtRisk(1), testing::Not(testing::IsEmpty()));
  writer.Put({.offset = kMiB, .sync = true});
  EXPECT_THAT(AtRisk(0), testing::IsEmpty());
  EXPECT_THAT(AtRisk(1), testing::IsEmpty());
}

TEST_F(BlockWrites, AFailedSyncIsNeverAckedAsGood) {
  const Nodes nodes = StartNodes(2);
  RawWriter writer(nodes, CreateRequest(TestBlock(1)));
  writer.Put({}, test::Pattern(kMiB));
  disk(1).SetSyncsFail(true);
  writer.Send({.offset = kMiB, .last = true});
  EXPECT_EQ(writer.Ack(), (Statuses{SUCCESS, ERROR}));
}

TEST_F(BlockWrites, SetupNamesTheFirstBadLink) {
  const Nodes nodes = StartNodes(3);
  RawWriter({nodes[1]}, CreateRequest(TestBlock(1))).PutRest("taken");
  const RawWriter refused(nodes, CreateRequest(TestBlock(1)));
  EXPECT_EQ(refused.response().status(), ERROR);
  EXPECT_EQ(refused.response().first_bad_link(), LinkOf(nodes[1]));
  ExpectHolds(1, TestBlock(1), "taken");

  StopNode(2);
  const RawWriter unreachable(nodes, CreateRequest(TestBlock(2)));
  EXPECT_REFUSED(unreachable.response(), ERROR, "refused");
  EXPECT_EQ(unreachable.response().first_bad_link(), LinkOf(nodes[2]));
}

TEST_F(BlockWrites, PastTheTransferLimitAreRefusedByName) {
  Configure("dfs.datanode.max.transfer.threads", "1");
  const Nodes nodes = StartNodes(1);
  RawWriter first(nodes, CreateRequest(TestBlock(1)));
  EXPECT_REFUSED(RawWriter(nodes, CreateRequest(TestBlock(2))).response(), ERROR,
                 "dfs.datanode.max.transfer.threads");
  first.PutRest("data");
}

TEST_F(BlockWrites, TheMirrorIsAskedForItsOwnStorage) {
  ScriptedMirror mirror([](wire::Socket&) {});
  OpWriteBlock request = CreateRequest(TestBlock(1));
  request.set_storage_id("DS-first");
  request.add_target_storage_ids("DS-second");
  request.add_target_storage_types(hadoop::SSD);
  const RawWriter writer({StartNode(0), mirror.node()}, request);
  const OpWriteBlock forwarded = mirror.request();
  EXPECT_EQ(forwarded.storage_id(), "DS-second");
  EXPECT_EQ(forwarded.storage_type(), hadoop::SSD);
  EXPECT_EQ(forwarded.targets_size() + forwarded.target_storage_ids_size(), 0);
}

TEST_F(BlockWrites, AWriterCarriesOnWithoutADeadMirror) {
  const Nodes nodes = StartNodes(3);
  const std::string data = test::Pattern(300 * kKiB);
  RawWriter first(nodes, CreateRequest(TestBlock(1)));
  first.Put({}, data.substr(0, 1024));
  StopNode(2);
  first.Send({.offset = 1024}, data.substr(1024, 1024));
  EXPECT_EQ(first.Ack(), (Statuses{SUCCESS, SUCCESS, ERROR}));
  EXPECT_EQ(test::Must(VisibleLength(0, TestBlock(1))), 1024);

  RawWriter({nodes[0], nodes[1]},
            RecoveryRequest(OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY, TestBlock(1), 2, 1024))
      .PutRest(data, 1024);
  ExpectHolds(0, TestBlock(1, 2), data);
  ExpectHolds(1, TestBlock(1, 2), data);
}

TEST_F(BlockWrites, ASilentMirrorIsBlamedByItsPredecessor) {
  Configure("dfs.client.socket-timeout", "1000");
  const Nodes nodes = StartNodes(2);
  // One small packet leaves the predecessor waiting for an ack; a flood, waiting to send.
  for (const int packets : {1, 2000}) {
    const ScriptedMirror mirror([](wire::Socket&) {});
    RawWriter writer({nodes[0], nodes[1], mirror.node()}, CreateRequest(TestBlock(packets)));
    const std::string data = test::Pattern(64 * kKiB);
    const std::string sums = ChunkSums(data);
    const std::jthread flood([&] {
      wire::PacketHeader header{.checksum_bytes = 512, .data_bytes = 64 * kKiB};
      while (header.seqno < packets &&
             wire::SendPacket(writer.socket(), header, AsBytes(sums), AsBytes(data))) {
        ++header.seqno;
        header.offset += data.size();
      }
    });
    EXPECT_EQ(writer.Ack(), (Statuses{SUCCESS, SUCCESS, ERROR}));
    writer.socket().Shutdown();
  }
}

TEST_F(BlockWrites, AMirrorsNonsenseIsBlamedOnIt) {
  const hadoop::DatanodeInfo node = StartNode(0);
  std::int64_t id = 0;
  for (const auto& bad : {std::pair{7, Statuses{SUCCESS}}, {0, {}}, {0, {SUCCESS, SUCCESS}}}) {
    const ScriptedMirror mirror([&](wire::Socket& socket) {
      SkipPacket(socket);
      SendAck(socket, bad.first, bad.second);
    });
    RawWriter writer({node, mirror.node()}, CreateRequest(TestBlock(++id)));
    writer.Send({}, "data");
    EXPECT_EQ(writer.Ack(), (Statuses{SUCCESS, ERROR}));
  }
}

TEST_F(BlockWrites, APacketDamagedBetweenNodesIsBlamedOnItsReceiver) {
  const ScriptedMirror mirror([](wire::Socket& socket) {
    SkipPacket(socket);
    SendAck(socket, 0, {ERROR_CHECKSUM});
  });
  RawWriter writer({StartNode(0), StartNode(1), mirror.node()}, CreateRequest(TestBlock(1)));
  writer.Send({}, "data");
  EXPECT_EQ(writer.Ack(), (Statuses{SUCCESS, SUCCESS, ERROR_CHECKSUM}));
  EXPECT_EQ(test::Must(VisibleLength(0, TestBlock(1))), 0);
}

TEST_F(BlockWrites, ACorruptPacketIsRefusedWhereItAppearsAndStoredNowhere) {
  const Nodes nodes = StartNodes(2);
  const std::string data = test::Pattern(2048);
  RawWriter writer(nodes, CreateRequest(TestBlock(1)));
  writer.Send({}, data.substr(0, 1024));
  writer.SendWithSums({.offset = 1024}, test::Pattern(1024, 2), ChunkSums(data.substr(1024)));
  // More is on its way, as from a real writer; the error must survive that.
  for (int i = 0; i < 8; ++i) writer.Send({.offset = 2048}, test::Pattern(kMiB));
  EXPECT_EQ(writer.Ack(), (Statuses{SUCCESS, SUCCESS}));
  EXPECT_EQ(writer.Ack(), Statuses{ERROR_CHECKSUM});
  EXPECT_THAT(writer.cause(), HasSubstr("1024"));

  RawWriter(nodes,
            RecoveryRequest(OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY, TestBlock(1), 2, 1024))
      .PutRest(data, 1024);
  ExpectHolds(0, TestBlock(1, 2), data);
  ExpectHolds(1, TestBlock(1, 2), data);
}

TEST_F(BlockWrites, AFullDiskIsNamedAndTheWriteResumesOnceThereIsRoom) {
  const Nodes nodes = StartNodes(3);
  const std::string data = test::Pattern(2 * kMiB);
  RawWriter writer(nodes, CreateRequest(TestBlock(1)));
  writer.Put({}, data.substr(0, kMiB));
  disk(1).SetFull(true);
  writer.Send({.offset = kMiB}, data.substr(kMiB));
  EXPECT_EQ(writer.Ack(), (Statuses{SUCCESS, ERROR}));
  EXPECT_THAT(writer.cause(), testing::ContainsRegex("full|space"));

  const RawWriter another(nodes, CreateRequest(TestBlock(2)));
  EXPECT_EQ(another.response().first_bad_link(), LinkOf(nodes[1]));
  EXPECT_THAT(another.response().message(), testing::ContainsRegex("full|space"));

  disk(1).SetFull(false);
  RawWriter(nodes,
            RecoveryRequest(OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY, TestBlock(1), 2, kMiB))
      .PutRest(data, kMiB);
  for (int node = 0; node < 3; ++node) ExpectHolds(node, TestBlock(1, 2), data);
}

TEST_F(BlockWrites, RecoveryFencesAWriterThatIsStillConnected) {
  const Nodes nodes = StartNodes(1);
  RawWriter old_writer(nodes, CreateRequest(TestBlock(-16)));
  old_writer.Put({}, "abc");
  RawWriter new_writer(nodes, RecoveryRequest(OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY,
                                              TestBlock(-16), 2, 3));
  hadoop::PipelineAck ack;
  EXPECT_FAILS(wire::ReceiveMessage(old_writer.socket(), ack), Code::kUnreachable, "");
  new_writer.PutRest("abcdef");
  ExpectHolds(0, TestBlock(-16, 2), "abcdef");
}

TEST_F(BlockWrites, CloseRecoveryFinalizesUnderTheNewStampWithoutPackets) {
  const Nodes nodes = StartNodes(2);
  RawWriter({nodes[0]}, CreateRequest(TestBlock(1))).PutRest("whole");
  RawWriter({nodes[1]}, CreateRequest(TestBlock(1))).Put({}, "whole");
  const auto close = [&](std::uint64_t stamp, std::uint64_t length) {
    return RawWriter(nodes, RecoveryRequest(OpWriteBlock::PIPELINE_CLOSE_RECOVERY, TestBlock(1),
                                            stamp, length))
        .response()
        .status();
  };
  EXPECT_NE(close(3, 6), SUCCESS);
  EXPECT_EQ(close(3, 5), SUCCESS);
  EXPECT_NE(close(2, 5), SUCCESS) << "a stamp never goes back";
  ExpectHolds(0, TestBlock(1, 3), "whole");
  ExpectHolds(1, TestBlock(1, 3), "whole");
}

TEST_F(BlockWrites, CreateAdoptsANewStamp) {
  OpWriteBlock request = CreateRequest(TestBlock(1));
  request.set_latest_generation_stamp(5);
  RawWriter(StartNodes(2), request).PutRest("data");
  ExpectHolds(1, TestBlock(1, 5), "data");
}

TEST_F(BlockWrites, AReplicaBeingWrittenSurvivesARestart) {
  const std::string data = test::Pattern(200'000);
  RawWriter writer(StartNodes(1), CreateRequest(TestBlock(1)));
  writer.Put({}, data.substr(0, 1000));
  StopNode(0);
  const hadoop::DatanodeInfo node = StartNode(0);
  EXPECT_EQ(Heard(0).replicas[1].state(), proto::ReportedReplica::BEING_WRITTEN);
  EXPECT_EQ(test::Must(VisibleLength(0, TestBlock(1))), 1000);
  RawWriter({node},
            RecoveryRequest(OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY, TestBlock(1), 2, 1000))
      .PutRest(data, 512);
  ExpectHolds(0, TestBlock(1, 2), data);
}

TEST_F(BlockWrites, AStoppingNodeLetsItsWriterFinishAndReportsTheBlock) {
  Configure("weft.datanode.drain.timeout", "60s");
  const Nodes nodes = StartNodes(1);
  RawWriter writer(nodes, CreateRequest(TestBlock(1)));
  const std::jthread stopper([this] { StopNode(0); });
  const auto refuses_new_work = [&] {
    return Exchange(nodes[0], wire::Op::kReadBlock, ReadRequest(TestBlock(1), 0, 0)).message() ==
           "the DataNode is stopping";
  };
  EXPECT_TRUE(test::Eventually(refuses_new_work));
  writer.PutRest("in time");
  EXPECT_TRUE(ReportsFinalized(0, TestBlock(1), "in time"));
}

}  // namespace
}  // namespace weft::datanode
