#include "unit/client/fake_data_node.h"

#include "ec/checksum.h"
#include "support/results.h"
#include "wire/data_transfer.h"

namespace weft::client {

constexpr ec::ChecksumSpec kFakeChecksum;

FakeDataNode::FakeDataNode(std::string block) : block_(std::move(block)) {
  server_ = test::Must(
      wire::TransferServer::Start({.address = {"127.0.0.1", 0}}, [this](wire::Socket& socket) {
        const Result<bool> reusable = Serve(socket);
        return reusable && *reusable;
      }));
  info_.mutable_id()->set_ip_addr("127.0.0.1");
  info_.mutable_id()->set_xfer_port(server_->port());
}

void FakeDataNode::Behave(const Behaviour& behaviour) {
  const std::scoped_lock lock(mutex_);
  behaviour_ = behaviour;
}

std::size_t FakeDataNode::connections() const {
  const std::scoped_lock lock(mutex_);
  return peers_.size();
}

Result<bool> FakeDataNode::Serve(wire::Socket& socket) {
  RETURN_IF_ERROR(wire::ReceiveOp(socket));
  hadoop::OpReadBlock request;
  RETURN_IF_ERROR(wire::ReceiveMessage(socket, request));
  ++requests_;
  bytes_requested_ += request.len();
  std::unique_lock lock(mutex_);
  peers_.insert(socket.peer());
  const Behaviour behaviour = behaviour_;
  lock.unlock();
  if (socket.WaitReadable(behaviour.delay)) return false;

  const std::uint64_t end = request.offset() + request.len();
  EXPECT_LE(end, block_.size());
  hadoop::BlockOpResponse response;
  response.set_status(hadoop::SUCCESS);
  hadoop::ReadOpChecksumInfo& info = *response.mutable_read_op_checksum_info();
  info.set_chunk_offset(RoundDown(request.offset(), kFakeChecksum.chunk_bytes));
  info.mutable_checksum()->set_type(hadoop::CHECKSUM_CRC32C);
  info.mutable_checksum()->set_bytes_per_checksum(kFakeChecksum.chunk_bytes);
  RETURN_IF_ERROR(wire::SendMessage(socket, response));
  RETURN_IF_ERROR(SendRange(socket, info.chunk_offset() + behaviour.skew,
                            std::min(RoundUp(end, kFakeChecksum.chunk_bytes), block_.size()),
                            behaviour));
  hadoop::ClientReadStatus status;
  RETURN_IF_ERROR(wire::ReceiveMessage(socket, status));
  return behaviour.keeps_connections;
}

Result<void> FakeDataNode::SendRange(wire::Socket& socket, std::uint64_t begin, std::uint64_t end,
                                     const Behaviour& behaviour) const {
  wire::PacketHeader header{.offset = begin};
  for (; header.offset < end; header.offset += header.data_bytes, ++header.seqno) {
    std::string data =
        block_.substr(header.offset, std::min(behaviour.packet_bytes, end - header.offset));
    if (behaviour.packet_delay.count() > 0) socket.WaitReadable(behaviour.packet_delay);
    if (behaviour.stalls_at - header.offset < data.size()) {
      socket.WaitReadable(std::chrono::hours(1));
      data.assign(data.size(), '?');
    }
    std::vector<std::uint8_t> sums(kFakeChecksum.SumsBytes(data.size()));
    ec::ComputeChecksums(kFakeChecksum, AsBytes(data), sums);
    if (behaviour.dies_at - header.offset < data.size()) return Fail(Code::kIo, "dying");
    if (const std::uint64_t at = behaviour.corrupt_at - header.offset; at < data.size()) {
      AsMutableBytes(data)[at] ^= 1U;
    }
    header.data_bytes = data.size();
    header.checksum_bytes = sums.size();
    RETURN_IF_ERROR(wire::SendPacket(socket, header, sums, AsBytes(data)));
  }
  return wire::SendPacket(socket, {.offset = end, .seqno = header.seqno, .last = true}, {}, {});
}

}  // namespace weft::client
