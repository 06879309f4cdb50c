#include "raw_transfer.h"

#include "fake_namenode.h"
#include "support/results.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kJavaPacketBytes = 65'024;

ec::ChecksumSpec SpecFrom(const hadoop::Checksum& checksum) {
  return {static_cast<ChecksumType>(checksum.type()), checksum.bytes_per_checksum()};
}

void FillHeader(const hadoop::ExtendedBlock& block, hadoop::ClientOperationHeader& header) {
  *header.mutable_base_header()->mutable_block() = block;
  header.set_client_name("test");
}

}  // namespace

hadoop::ExtendedBlock TestBlock(std::int64_t id, std::uint64_t stamp, std::uint64_t bytes) {
  hadoop::ExtendedBlock block;
  block.set_pool_id(std::string(kTestPool));
  block.set_block_id(static_cast<std::uint64_t>(id));
  block.set_generation_stamp(stamp);
  block.set_num_bytes(bytes);
  return block;
}

hadoop::DatanodeInfo NodeAtPort(std::uint16_t port) {
  hadoop::DatanodeInfo node;
  hadoop::DatanodeId& id = *node.mutable_id();
  id.set_ip_addr("127.0.0.1");
  id.set_host_name("localhost");
  id.set_datanode_uuid(std::to_string(port));
  id.set_xfer_port(port);
  id.set_info_port(0);
  id.set_ipc_port(0);
  return node;
}

std::string LinkOf(const hadoop::DatanodeInfo& node) {
  return "127.0.0.1:" + std::to_string(node.id().xfer_port());
}

wire::Socket Dial(const hadoop::DatanodeInfo& node) {
  const Address address{"127.0.0.1", static_cast<std::uint16_t>(node.id().xfer_port())};
  return test::Must(wire::Socket::Connect(address, std::chrono::seconds(60)));
}

std::string ChunkSums(std::string_view data, ec::ChecksumSpec spec) {
  std::string sums(spec.SumsBytes(data.size()), '\0');
  ec::ComputeChecksums(spec, AsBytes(data), AsMutableBytes(sums));
  return sums;
}

testing::AssertionResult IsRefusal(const hadoop::BlockOpResponse& response, hadoop::Status status,
                                   std::string_view cause) {
  if (response.status() == status && response.message().find(cause) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << hadoop::Status_Name(response.status()) << ": " << response.message();
}

hadoop::BlockOpResponse ReceiveResponse(wire::Socket& socket) {
  hadoop::BlockOpResponse response;
  test::Must(wire::ReceiveMessage(socket, response));
  return response;
}

hadoop::BlockOpResponse Exchange(const hadoop::DatanodeInfo& node, wire::Op op,
                                 const google::protobuf::MessageLite& request) {
  wire::Socket socket = Dial(node);
  test::Must(wire::SendOp(socket, op, request));
  return ReceiveResponse(socket);
}

hadoop::OpWriteBlock CreateRequest(const hadoop::ExtendedBlock& block, ec::ChecksumSpec spec) {
  hadoop::OpWriteBlock request =
      RecoveryRequest(hadoop::OpWriteBlock::PIPELINE_SETUP_CREATE, block, 0, 0);
  request.mutable_requested_checksum()->set_type(static_cast<hadoop::ChecksumType>(spec.type));
  request.mutable_requested_checksum()->set_bytes_per_checksum(spec.chunk_bytes);
  return request;
}

hadoop::OpWriteBlock RecoveryRequest(hadoop::OpWriteBlock::BlockConstructionStage stage,
                                     const hadoop::ExtendedBlock& block, std::uint64_t new_stamp,
                                     std::uint64_t acked_bytes) {
  hadoop::OpWriteBlock request;
  FillHeader(block, *request.mutable_header());
  request.set_stage(stage);
  request.set_pipeline_size(0);
  request.set_min_bytes_rcvd(acked_bytes);
  request.set_max_bytes_rcvd(acked_bytes);
  request.set_latest_generation_stamp(new_stamp);
  request.mutable_requested_checksum()->set_type(hadoop::CHECKSUM_CRC32C);
  request.mutable_requested_checksum()->set_bytes_per_checksum(512);
  return request;
}

RawWriter::RawWriter(const Nodes& pipeline, hadoop::OpWriteBlock request)
    : nodes_(pipeline.size()),
      spec_(SpecFrom(request.requested_checksum())),
      socket_(Dial(pipeline.front())) {
  request.mutable_targets()->Add(pipeline.begin() + 1, pipeline.end());
  test::Must(wire::SendOp(socket_, wire::Op::kWriteBlock, request));
  response_ = ReceiveResponse(socket_);
}

void RawWriter::SendWithSums(wire::PacketHeader header, std::string_view data,
                             std::string_view sums) {
  if (header.seqno >= 0) header.seqno = std::ssize(sent_);
  header.data_bytes = static_cast<std::uint32_t>(data.size());
  header.checksum_bytes = static_cast<std::uint32_t>(sums.size());
  sent_.push_back(header.seqno);
  test::Must(wire::SendPacket(socket_, header, AsBytes(sums), AsBytes(data)));
}

void RawWriter::Send(const wire::PacketHeader& header, std::string_view data) {
  SendWithSums(header, data, ChunkSums(data, spec_));
}

Statuses RawWriter::Ack() {
  test::Must(wire::ReceiveMessage(socket_, ack_));
  EXPECT_THAT(ack_.flag(), testing::ElementsAreArray(ack_.reply()));
  Statuses statuses;
  for (int node = 0; node < ack_.reply_size(); ++node) statuses.push_back(ack_.reply(node));
  if (acked_ < sent_.size()) {
    EXPECT_EQ(ack_.seqno(), sent_[acked_++]);
  }
  return statuses;
}

void RawWriter::Put(const wire::PacketHeader& header, std::string_view data) {
  Send(header, data);
  EXPECT_EQ(Ack(), Statuses(nodes_, hadoop::SUCCESS)) << cause();
}

void RawWriter::PutRest(std::string_view data, std::uint64_t offset) {
  ASSERT_EQ(response_.status(), hadoop::SUCCESS) << response_.message();
  const std::size_t step = RoundUp(kJavaPacketBytes, spec_.chunk_bytes);
  for (; offset < data.size(); offset += step) Send({.offset = offset}, data.substr(offset, step));
  Send({.offset = data.size(), .last = true});
  while (acked_ < sent_.size()) ASSERT_EQ(Ack(), Statuses(nodes_, hadoop::SUCCESS)) << cause();
}

hadoop::OpReadBlock ReadRequest(const hadoop::ExtendedBlock& block, std::uint64_t offset,
                                std::uint64_t length) {
  hadoop::OpReadBlock request;
  FillHeader(block, *request.mutable_header());
  request.set_offset(offset);
  request.set_len(length);
  return request;
}

RawRead ReadOn(wire::Socket& socket, const hadoop::OpReadBlock& request) {
  test::Must(wire::SendOp(socket, wire::Op::kReadBlock, request));
  RawRead read;
  read.response = ReceiveResponse(socket);
  if (read.response.status() != hadoop::SUCCESS) throw std::runtime_error(read.response.message());
  const hadoop::ReadOpChecksumInfo& info = read.response.read_op_checksum_info();
  for (std::int64_t seqno = 0;; ++seqno) {
    const wire::PacketHeader header = test::Must(wire::ReceivePacketHeader(socket));
    EXPECT_EQ(header.seqno, seqno);
    EXPECT_EQ(header.offset, info.chunk_offset() + read.bytes.size());
    EXPECT_EQ(header.last, header.data_bytes == 0);
    if (header.last) return read;
    std::string sums(header.checksum_bytes, '\0');
    std::string data(header.data_bytes, '\0');
    test::Must(socket.Receive({AsMutableBytes(sums), AsMutableBytes(data)}));
    EXPECT_TRUE(sums == ChunkSums(data, SpecFrom(info.checksum()))) << "at " << header.offset;
    read.bytes += data;
    read.packet_ends.push_back(header.offset + header.data_bytes);
  }
}

std::string ReadStart(const hadoop::DatanodeInfo& node, const hadoop::ExtendedBlock& block,
                      std::uint64_t length) {
  wire::Socket socket = Dial(node);
  return ReadOn(socket, ReadRequest(block, 0, length)).bytes;
}

}  // namespace weft::datanode
