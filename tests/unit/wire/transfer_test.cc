#include <algorithm>

#include "hadoop/data_transfer.pb.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"
#include "wire/ack.h"
#include "wire/data_transfer.h"
#include "wire/transfer_server.h"

namespace weft::wire {
namespace {

using namespace std::chrono_literals;
using test::Must;

struct WholePacket {
  PacketHeader header;
  std::string checksums;
  std::string data;
};

Result<WholePacket> ReceiveWholePacket(Socket& socket) {
  ASSIGN_OR_RETURN(const PacketHeader header, ReceivePacketHeader(socket));
  WholePacket packet{header, std::string(header.checksum_bytes, 0),
                     std::string(header.data_bytes, 0)};
  RETURN_IF_ERROR(socket.Receive({AsMutableBytes(packet.checksums), AsMutableBytes(packet.data)}));
  return packet;
}

/// Each operation echoes one packet, or sends the reason why not.
bool EchoPacket(Socket& socket) {
  const auto packet = ReceiveWholePacket(socket);
  if (packet) {
    return SendPacket(socket, packet->header, AsBytes(packet->checksums), AsBytes(packet->data))
        .ok();
  }
  hadoop::BlockOpResponse refusal;
  refusal.set_status(hadoop::ERROR);
  refusal.set_message(packet.error().message());
  if (SendMessage(socket, refusal)) socket.Linger(1s);
  return false;
}

std::unique_ptr<TransferServer> StartEcho(TransferServer::Options options = {.keep_alive = 1h}) {
  options.address = {"127.0.0.1", 0};
  return Must(TransferServer::Start(options, EchoPacket));
}

Socket ConnectTo(const TransferServer& server) {
  return Must(Socket::Connect({"127.0.0.1", server.port()}, 60s));
}

std::string RefusalOn(Socket& socket) {
  hadoop::BlockOpResponse response;
  Must(ReceiveMessage(socket, response));
  return response.message();
}

TEST(Transfer, PacketsOfAnySizeSurviveAlsoAfterTheConnectionHasIdled) {
  const auto server = StartEcho();
  Socket socket = ConnectTo(*server);
  for (const std::uint32_t size : {0U, 1U, 2000U, 2048U, 65536U, 15U << 20U}) {
    // Long enough for the connection to go back to the event loop.
    EXPECT_FALSE(socket.WaitReadable(50ms));
    const std::string data = test::Pattern(size);
    ASSERT_OK(SendPacket(
        socket, {.offset = 7, .seqno = -1, .checksum_bytes = 4, .data_bytes = size, .sync = true},
        AsBytes("sums"), AsBytes(data)));
    const WholePacket echo = Must(ReceiveWholePacket(socket));
    EXPECT_EQ(echo.header.offset, 7);
    EXPECT_EQ(echo.header.seqno, -1);
    EXPECT_TRUE(echo.header.sync);
    EXPECT_EQ(echo.checksums, "sums");
    EXPECT_TRUE(echo.data == data);
  }
}

TEST(Transfer, AMalformedPacketIsNamed) {
  std::string too_much_data;
  AppendPacketHeader({.data_bytes = 9}, too_much_data);
  too_much_data[3] = 8;
  std::string negative_offset;
  AppendPacketHeader({.offset = UINT64_MAX}, negative_offset);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {std::string("\x7f\0\0\0\0\0", 6), "a packet claims"},
      {std::string("\0\0\0\3\0\0", 6), "a packet claims"},
      {std::string("\0\0\0\4\xff\0", 6), "header claims"},
      {std::string("\0\0\0\4\0\0", 6), "required field"},
      {too_much_data, "claims 9 of data"},
      {negative_offset, "offset -1"}};
  const auto server = StartEcho();
  for (const auto& [bytes, cause] : cases) {
    Socket socket = ConnectTo(*server);
    ASSERT_OK(socket.Send({AsBytes(bytes)}));
    EXPECT_THAT(RefusalOn(socket), testing::HasSubstr(cause));
  }
}

TEST(Transfer, ABurstPastTheLimitIsRefusedAtOnce) {
  const auto server = StartEcho({.max_operations = 1, .keep_alive = 1h});
  std::vector<Socket> burst;
  burst.reserve(40);
  while (burst.size() < 40) burst.push_back(ConnectTo(*server));
  for (Socket& socket : burst) ASSERT_OK(socket.Send({AsBytes("x")}));
  const auto answered = [](const Socket& socket) { return socket.WaitReadable(0s); };
  ASSERT_TRUE(test::Eventually([&] { return std::ranges::count_if(burst, answered) == 39; }, 30s));
  EXPECT_EQ(server->active_operations(), 1);
  EXPECT_THAT(RefusalOn(*std::ranges::find_if(burst, answered)),
              testing::HasSubstr("dfs.datanode.max.transfer.threads"));
}

TEST(Transfer, AStoppingServerSaysSo) {
  const auto server = StartEcho();
  server->StopAdmitting();
  Socket socket = ConnectTo(*server);
  ASSERT_OK(socket.Send({AsBytes("x")}));
  EXPECT_EQ(RefusalOn(socket), "the DataNode is stopping");
}

TEST(Transfer, StoppingDoesNotWaitForConnectionsThatAreJustGoingIdle) {
  for (auto delay = 18ms; delay < 24ms; ++delay) {
    auto server = StartEcho();
    Socket socket = ConnectTo(*server);
    EXPECT_FALSE(socket.WaitReadable(delay));
    server.reset();
    EXPECT_FAILS(ReceiveOp(socket), Code::kUnreachable, "");
  }
}

TEST(Transfer, AnAcksFlagsOutrankItsReplies) {
  hadoop::PipelineAck ack;
  for (int node = 0; node < 3; ++node) ack.add_reply(hadoop::SUCCESS);
  ack.add_flag(0x60U | static_cast<std::uint32_t>(hadoop::ERROR_CHECKSUM));
  ack.add_flag(0xF);
  EXPECT_EQ(StatusOfNode(ack, 0), hadoop::ERROR_CHECKSUM);
  EXPECT_EQ(StatusOfNode(ack, 1), hadoop::ERROR);
  EXPECT_EQ(StatusOfNode(ack, 2), hadoop::SUCCESS);
}

TEST(Transfer, AnIdleConnectionIsClosed) {
  const auto server = StartEcho({.keep_alive = 10ms});
  Socket socket = ConnectTo(*server);
  EXPECT_FAILS(ReceiveOp(socket), Code::kUnreachable, "closed");
}

TEST(Transfer, ASilentPeerTimesOutAndStoppingBreaksItsOperation) {
  auto server = StartEcho();
  Socket socket = ConnectTo(*server);
  ASSERT_OK(socket.Send({AsBytes("x")}));
  socket.SetTimeout(20ms);
  EXPECT_FAILS(ReceiveOp(socket), Code::kTimeout, socket.peer().ToString());
  server.reset();
  socket.SetTimeout(60s);
  EXPECT_FAILS(ReceiveOp(socket), Code::kUnreachable, "");
}

}  // namespace
}  // namespace weft::wire
