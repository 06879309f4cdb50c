#include "wire/data_transfer.h"

#include <algorithm>
#include <array>

#include "hadoop/data_transfer.pb.h"
#include "wire/ipc.h"
#include "wire/packet_header.h"

namespace weft::wire {
namespace {

using google::protobuf::MessageLite;

// A packet opens with a u32, which counts itself, the checksums and the data, and a u16, which is
// the header's size.
constexpr std::size_t kPayloadLengthBytes = 4;
constexpr std::size_t kPacketPrefixBytes = 6;
constexpr std::size_t kMaxPacketHeaderBytes = 256;
constexpr std::size_t kMessageStepBytes = 16 * kKiB;

/// A packet's opening bytes, on the stack.
class EncodedPacketHeader {
 public:
  explicit EncodedPacketHeader(const PacketHeader& header) {
    hadoop::PacketHeader message;
    message.set_offset_in_block(static_cast<std::int64_t>(header.offset));
    message.set_seqno(header.seqno);
    message.set_last_packet_in_block(header.last);
    message.set_data_len(static_cast<std::int32_t>(header.data_bytes));
    if (header.sync) message.set_sync_block(true);
    const std::size_t header_bytes = message.ByteSizeLong();
    StoreBigEndian<std::uint32_t>(kPayloadLengthBytes + header.checksum_bytes + header.data_bytes,
                                  bytes_.data());
    StoreBigEndian<std::uint16_t>(header_bytes, &bytes_[kPayloadLengthBytes]);
    message.SerializeWithCachedSizesToArray(&bytes_[kPacketPrefixBytes]);
    size_ = kPacketPrefixBytes + header_bytes;
  }

  ByteView view() const { return {bytes_.data(), size_}; }

 private:
  std::array<std::uint8_t, 64> bytes_{};
  std::size_t size_ = 0;
};

Result<std::size_t> ReceiveMessageLength(Socket& socket) {
  std::uint64_t length = 0;
  for (unsigned shift = 0; shift < 35; shift += 7) {
    std::uint8_t byte = 0;
    RETURN_IF_ERROR(socket.Receive({MutableBytes(&byte, 1)}));
    length |= std::uint64_t{byte & 0x7FU} << shift;
    if (length > kMaxTransferMessageBytes) break;
    if (byte < 0x80) return length;
  }
  return Fail(Code::kProtocol, "{} sent a message past the limit of {} bytes",
              socket.peer().ToString(), kMaxTransferMessageBytes);
}

}  // namespace

Result<void> SendOp(Socket& socket, Op op, const MessageLite& request) {
  std::string bytes;
  AppendBigEndian(kDataTransferVersion, bytes);
  AppendBigEndian(static_cast<std::uint8_t>(op), bytes);
  AppendDelimited(request, bytes);
  return socket.Send({AsBytes(bytes)});
}

Result<Op> ReceiveOp(Socket& socket) {
  std::array<std::uint8_t, 3> opening{};
  RETURN_IF_ERROR(socket.Receive({opening}));
  if (const auto version = LoadBigEndian<std::uint16_t>(opening.data());
      version != kDataTransferVersion) {
    return Fail(Code::kProtocol, "{} speaks data-transfer version {}, not {}",
                socket.peer().ToString(), version, kDataTransferVersion);
  }
  return static_cast<Op>(opening.back());
}

Result<void> SendMessage(Socket& socket, const MessageLite& message, bool more) {
  std::string bytes;
  AppendDelimited(message, bytes);
  return socket.Send({AsBytes(bytes)}, more);
}

Result<void> ReceiveMessage(Socket& socket, MessageLite& message) {
  ASSIGN_OR_RETURN(const std::size_t length, ReceiveMessageLength(socket));
  // A message takes memory only as it arrives, whatever length it claims.
  std::string bytes;
  while (bytes.size() < length) {
    const std::size_t step = std::min(length - bytes.size(), kMessageStepBytes);
    bytes.resize(bytes.size() + step);
    RETURN_IF_ERROR(socket.Receive({AsMutableBytes(bytes).last(step)}));
  }
  return ParseMessage(bytes, message);
}

void AppendPacketHeader(const PacketHeader& header, std::string& to) {
  to += AsText(EncodedPacketHeader(header).view());
}

Result<void> SendPacket(Socket& socket, const PacketHeader& header, ByteView checksums,
                        ByteView data) {
  INVARIANT(checksums.size() == header.checksum_bytes && data.size() == header.data_bytes,
            "packet {} differs from its header", header.seqno);
  return socket.Send({EncodedPacketHeader(header).view(), checksums, data});
}

Result<PacketHeader> ReceivePacketHeader(Socket& socket) {
  return ReadPacketHeader([&socket](MutableBytes into) { return socket.Receive({into}); });
}

Result<PacketHeader> ReadPacketHeader(absl::FunctionRef<Result<void>(MutableBytes)> fill) {
  std::array<std::uint8_t, kPacketPrefixBytes> prefix{};
  RETURN_IF_ERROR(fill(prefix));
  const auto length = LoadBigEndian<std::uint32_t>(prefix.data());
  const auto header_bytes = LoadBigEndian<std::uint16_t>(&prefix[kPayloadLengthBytes]);
  if (length < kPayloadLengthBytes || length - kPayloadLengthBytes > kMaxPacketBytes) {
    return Fail(Code::kProtocol, "a packet claims {} bytes; the limits are {} and {}", length,
                kPayloadLengthBytes, kMaxPacketBytes);
  }
  if (header_bytes > kMaxPacketHeaderBytes) {
    return Fail(Code::kProtocol, "a packet header claims {} bytes; the limit is {}", header_bytes,
                kMaxPacketHeaderBytes);
  }

  std::array<std::uint8_t, kMaxPacketHeaderBytes> storage;
  const MutableBytes encoded = MutableBytes(storage).first(header_bytes);
  RETURN_IF_ERROR(fill(encoded));
  hadoop::PacketHeader message;
  RETURN_IF_ERROR(ParseMessage(AsText(encoded), message));

  const std::uint32_t payload_bytes = length - kPayloadLengthBytes;
  const auto data_bytes = static_cast<std::uint32_t>(message.data_len());
  if (data_bytes > payload_bytes || message.offset_in_block() < 0) {
    return Fail(Code::kProtocol, "a packet of {} bytes claims {} of data at offset {}",
                payload_bytes, message.data_len(), message.offset_in_block());
  }
  return PacketHeader{.offset = static_cast<std::uint64_t>(message.offset_in_block()),
                      .seqno = message.seqno(),
                      .checksum_bytes = payload_bytes - data_bytes,
                      .data_bytes = data_bytes,
                      .last = message.last_packet_in_block(),
                      .sync = message.sync_block()};
}

}  // namespace weft::wire
