#include "datanode/transfer/handover.h"

#include <gtest/gtest.h>

#include <future>

#include "client/block_reader.h"
#include "datanode/transfer/dispatcher.h"
#include "datanode_fixture.h"
#include "wire/transfer_server.h"

namespace weft::datanode {
namespace {

constexpr std::chrono::seconds kHandoverTestLimit(60);

TEST(Handover, ANewerOrBrokenRecordIsRefused) {
  PausedWrite write{.record = {}, .upstream = {}, .mirror = {}};
  EXPECT_FAILS(write.Request(), Code::kProtocol, "incomplete");
  AppendBigEndian(kHandoverVersion + 1, write.record);
  EXPECT_FAILS(write.Request(), Code::kUnsupported, "version 2, and this Weft reads only up to 1");
}

// The data port of one of a DataNode's processes.
struct DataPort {
  DataPort(const Config& config, Disk& disk)
      : store(test::Must(ReplicaStore::Open(config, disk))),
        dispatcher({.store = *store,
                    .buffers = buffers,
                    .clock = SystemClock(),
                    .timeouts = test::Must(TransferTimeouts::From(config)),
                    .peers = test::Must(client::MakeTransferContext(config, "test")),
                    .right_of_way = right_of_way,
                    .handover = handover,
                    .meters = meters,
                    .on_failed_read = {}},
                   gate),
        server(test::Must(wire::TransferServer::Start(
            {.address = {"127.0.0.1", 0}}, std::bind_front(&Dispatcher::Serve, &dispatcher)))) {
    gate.AddPool(std::string(kTestPool));
  }

  hadoop::DatanodeInfo node() const { return NodeAtPort(server->port()); }

  void Resume(PausedWrite& write) {
    const hadoop::OpWriteBlock request = test::Must(write.Request());
    server->Adopt(std::move(write.upstream), [this, request, &write](wire::Socket& socket) {
      return dispatcher.Resume(socket, request, std::move(write.mirror));
    });
  }

  const std::unique_ptr<ReplicaStore> store;
  BufferBudget buffers{16 * kMiB, kHandoverTestLimit};
  RightOfWay right_of_way{SystemClock()};
  Handover handover;
  TransferMeters meters;
  Gate gate;
  Dispatcher dispatcher;
  const std::unique_ptr<wire::TransferServer> server;
};

class HandedOverWrites : public DataNodeFixture {
 protected:
  HandedOverWrites() { Start(); }

  void Start() { port_.emplace(ConfigOf(9), disk_); }

  // Runs `meanwhile` once the handover has begun.
  void Stop(const std::function<void()>& meanwhile = [] {}) {
    auto collected = std::async(std::launch::async,
                                [this] { return port_->handover.Collect(kHandoverTestLimit); });
    EXPECT_TRUE(test::Eventually([this] { return port_->handover.begun(); }));
    meanwhile();
    paused_ = collected.get();
    port_.reset();
  }

  void Resume() {
    ASSERT_EQ(paused_.size(), 1);
    port_->Resume(paused_.front());
  }

  std::string Stored() {
    const auto replica = test::Must(port_->store->Read(NameOf(block_)));
    std::string bytes(replica->info().length, '\0');
    test::Must(replica->Read(0, AsMutableBytes(bytes)));
    return bytes;
  }

  std::string PacketOfAKiB(std::int64_t seqno) const {
    const std::string data = data_.substr(seqno * kKiB, kKiB);
    const std::string sums = ChunkSums(data);
    std::string packet;
    wire::AppendPacketHeader({.offset = static_cast<std::uint64_t>(seqno) * kKiB,
                              .seqno = seqno,
                              .checksum_bytes = static_cast<std::uint32_t>(sums.size()),
                              .data_bytes = kKiB},
                             packet);
    return packet + sums + data;
  }

  const hadoop::ExtendedBlock block_ = TestBlock(1);
  const std::string data_ = test::Pattern(kMiB);
  test::FaultyDisk disk_;
  std::vector<PausedWrite> paused_;
  std::optional<DataPort> port_;
};

TEST_F(HandedOverWrites, PauseUnderABacklogOfSmallPacketsAndLoseNoAck) {
  constexpr std::size_t kPackets = 64;
  constexpr std::size_t kBytes = 512;
  RawWriter writer({port_->node(), StartNode(0)}, CreateRequest(block_));
  disk_.SetSyncsStall(true);
  for (std::size_t i = 0; i < kPackets; ++i) {
    writer.Send({.offset = i * kBytes, .sync = i == 0}, data_.substr(i * kBytes, kBytes));
  }
  Stop([this] { disk_.SetSyncsStall(false); });
  Start();
  EXPECT_LT(Stored().size(), kPackets * kBytes / 2);
  Resume();
  writer.PutRest(data_, kPackets * kBytes);
  EXPECT_TRUE(Stored() == data_);
  ExpectHolds(0, block_, data_);
}

TEST_F(HandedOverWrites, NeverPauseInsideAPacket) {
  RawWriter writer({port_->node()}, CreateRequest(block_));
  const std::string packets = PacketOfAKiB(0) + PacketOfAKiB(1);
  const std::size_t sent = packets.size() - 1;
  test::Must(writer.socket().Send({AsBytes(packets).first(sent)}));
  ASSERT_TRUE(test::Eventually([this] { return Stored().size() == kKiB; }));
  Stop([&] { test::Must(writer.socket().Send({AsBytes(packets).subspan(sent)})); });
  EXPECT_EQ(paused_.size(), 1);
  EXPECT_EQ(writer.Ack(), Statuses{hadoop::SUCCESS});
  EXPECT_EQ(writer.Ack(), Statuses{hadoop::SUCCESS});
  Start();
  EXPECT_EQ(Stored(), data_.substr(0, 2 * kKiB));
}

TEST_F(HandedOverWrites, AreSyncedSoThatTheNextProcessNeedNotWriteThemAgain) {
  RawWriter writer({port_->node()}, CreateRequest(block_));
  writer.Put({}, data_);
  const auto unsynced_block = testing::Contains(testing::HasSubstr("blk_1"));
  EXPECT_THAT(disk_.Unsynced(), unsynced_block);
  Stop();
  EXPECT_THAT(disk_.Unsynced(), testing::Not(unsynced_block));
}

TEST_F(HandedOverWrites, EndIfARecoveryHasComeFirst) {
  RawWriter writer({port_->node()}, CreateRequest(block_));
  writer.Put({}, data_.substr(0, kKiB));
  Stop();
  writer.Send({.offset = kKiB}, data_.substr(kKiB, kKiB));
  Start();
  ASSERT_OK(port_->store->Fence(NameOf(block_), GenerationStamp(2)));
  Resume();
  EXPECT_ANY_THROW(writer.Ack());
  EXPECT_EQ(Stored().size(), kKiB);
}

TEST_F(HandedOverWrites, LeaveOutHBasesLogAndWhatTheKeeperCouldNotCarry) {
  std::deque<RawWriter> writers;
  for (const std::string& name : {std::string("DFSClient_NONMAPREDUCE_1"), std::string("go-hdfs-1"),
                                  std::string(kMaxPausedWriteBytes, 'x')}) {
    hadoop::OpWriteBlock request = CreateRequest(TestBlock(1 + std::ssize(writers)));
    request.set_pipeline_size(1);
    request.mutable_header()->set_client_name(name);
    writers.emplace_back(Nodes{port_->node()}, request).Put({}, "bytes");
  }
  Stop();
  ASSERT_EQ(paused_.size(), 1);
  EXPECT_EQ(test::Must(paused_.front().Request()).header().client_name(), "go-hdfs-1");
}

}  // namespace
}  // namespace weft::datanode
