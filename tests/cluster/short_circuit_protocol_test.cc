// Speaks to a DataNode as Hadoop's client does with libhadoop.

#include "client/read/file_blocks.h"
#include "cluster/local_fixture.h"
#include "common/read_up_to.h"
#include "ec/checksum.h"
#include "hadoop/short_circuit.pb.h"
#include "support/eventually.h"
#include "wire/convert.h"
#include "wire/data_transfer.h"
#include "wire/shared_memory.h"

namespace weft::test {
namespace {

class ShortCircuitProtocol : public LocalFixture {
 protected:
  static constexpr std::chrono::seconds kPatience{60};

  /// Stores a file of one replica, and gets a segment from its DataNode.
  void Begin(std::string_view contents) {
    cluster.WriteFile("/f", contents, {.overwrite = true, .replication = 1});
    block = Must(client::LocateBlocks(*SessionOf(fs()), "/f", 0, 1)).blocks(0);
    keeper = Dial();
    hadoop::OpRequestShortCircuitShm request;
    request.set_client_name("test");
    Must(wire::SendOp(*keeper, wire::Op::kRequestShortCircuitShm, request));
    hadoop::ShmResponse response;
    Must(wire::ReceiveMessage(*keeper, response));
    *slot.mutable_shm_id() = response.id();
    slot.set_slot_index(127);
    memory = std::move(FilesFrom(*keeper, 0).at(0));
    segment = Must(wire::SlotSegment::Map(memory.get()));
    segment->MakeValid(127);
  }

  wire::Socket Dial() const {
    const auto port = static_cast<std::uint16_t>(block.locs(0).id().xfer_port());
    wire::Socket socket = Must(wire::ConnectToPath(wire::SocketPathOf(pattern(), port), kPatience));
    socket.ExpectDescriptors();
    return socket;
  }

  static std::vector<Fd> FilesFrom(wire::Socket& socket, std::uint8_t due) {
    std::uint8_t byte = 0xff;
    Must(socket.Receive({{&byte, 1}}));
    EXPECT_EQ(byte, due);
    if (byte == 1) Must(socket.Send({{&byte, 1}}));
    return socket.TakeDescriptors();
  }

  hadoop::BlockOpResponse Ask(wire::Socket& socket, std::uint32_t version = 1) const {
    hadoop::OpRequestShortCircuitFds request;
    *request.mutable_header()->mutable_block() = block.b();
    request.set_max_version(version);
    *request.mutable_slot() = slot;
    request.set_supports_receipt_verification(true);
    Must(wire::SendOp(socket, wire::Op::kRequestShortCircuitFds, request));
    hadoop::BlockOpResponse response;
    Must(wire::ReceiveMessage(socket, response));
    return response;
  }

  hadoop::Status Release(wire::Socket& socket) const {
    hadoop::OpReleaseShortCircuitFds request;
    *request.mutable_slot() = slot;
    Must(wire::SendOp(socket, wire::Op::kReleaseShortCircuitFds, request));
    hadoop::ShmResponse response;
    Must(wire::ReceiveMessage(socket, response));
    return response.status();
  }

  static std::string ContentsOf(const Fd& file) {
    std::string bytes(kBlock, '?');
    bytes.resize(Must(ReadUpTo(file, 0, AsMutableBytes(bytes))));
    return bytes;
  }

  hadoop::LocatedBlock block;
  std::optional<wire::Socket> keeper;
  Fd memory;
  std::optional<wire::SlotSegment> segment;
  hadoop::ShmSlot slot;
};

TEST_F(ShortCircuitProtocol, TheFilesAreHadoopsAndHoldNothingElseAndCannotBeWritten) {
  for (const std::size_t length : {std::size_t{700}, kMiB + 1}) {
    const std::string data = Pattern(length);
    Begin(data);
    wire::Socket socket = Dial();
    ASSERT_EQ(Ask(socket).status(), hadoop::SUCCESS);
    const std::vector<Fd> files = FilesFrom(socket, 1);
    ASSERT_EQ(files.size(), 2);
    std::string sums(ec::ChecksumSpec().SumsBytes(length), '?');
    ec::ComputeChecksums({}, AsBytes(data), AsMutableBytes(sums));
    EXPECT_TRUE(ContentsOf(files[0]) == data);
    EXPECT_TRUE(ContentsOf(files[1]) == std::string("\0\1\2\0\0\2\0", 7) + sums);
    for (const Fd& file : files) {
      EXPECT_EQ(pwrite(file.get(), "x", 1, 0), -1);
      EXPECT_EQ(ftruncate(file.get(), 0), -1);
    }
    EXPECT_EQ(ContentsOf(memory).size(), 8192);
    EXPECT_EQ(ftruncate(memory.get(), 0), -1);

    EXPECT_TRUE(segment->IsValid(127));
    ASSERT_OK(fs().Delete("/f"));
    EXPECT_TRUE(Eventually([&] { return !segment->IsValid(127); }));
    EXPECT_TRUE(ContentsOf(files[0]) == data);
    EXPECT_EQ(Release(socket), hadoop::SUCCESS);
    EXPECT_EQ(Release(socket), hadoop::ERROR_INVALID);
  }
}

TEST_F(ShortCircuitProtocol, ARefusalConcernsOneBlockAndSparesTheConnection) {
  Begin(Pattern(kMiB));
  wire::Socket socket = Dial();
  const auto is_refusal = [](const hadoop::BlockOpResponse& response) {
    return response.status() == hadoop::ERROR_UNSUPPORTED &&
           response.has_short_circuit_access_version();
  };
  EXPECT_TRUE(is_refusal(Ask(socket, 0)));
  for (const int index : {-1, 128}) {
    slot.set_slot_index(index);
    EXPECT_TRUE(is_refusal(Ask(socket)));
  }
  slot.set_slot_index(127);
  ASSERT_EQ(Ask(socket).status(), hadoop::SUCCESS);
  FilesFrom(socket, 1);

  const auto out = Must(fs().Append("/f"));
  ASSERT_OK(out->Write("more"));
  ASSERT_OK(out->Flush());
  EXPECT_FALSE(segment->IsValid(127));
  socket = Dial();
  EXPECT_THAT(Ask(socket).message(), testing::HasSubstr("being written"));

  keeper.reset();
  EXPECT_TRUE(Eventually([&] { return Ask(socket).message().ends_with("no such segment"); }));

  wire::Socket remote =
      Must(wire::Socket::Connect(wire::TransferAddress(block.locs(0).id()), kPatience));
  EXPECT_THAT(Ask(remote).message(), testing::HasSubstr("dfs.domain.socket.path"));
}

}  // namespace
}  // namespace weft::test
