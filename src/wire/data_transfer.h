#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>

#include "common/bytes.h"
#include "common/result.h"
#include "wire/socket.h"

// The framing of DataTransferProtocol, for clients and DataNodes alike.
namespace weft::wire {

inline constexpr std::uint16_t kDataTransferVersion = 28;
/// Of checksums and data together.
inline constexpr std::size_t kMaxPacketBytes = 16 * kMiB;
inline constexpr std::size_t kMaxTransferMessageBytes = 4 * kMiB;
inline constexpr std::int64_t kHeartbeatSeqno = -1;

/// What a peer sends may be none of these.
enum class Op : std::uint8_t {
  kWriteBlock = 80,
  kReadBlock = 81,
  kBlockChecksum = 85,
  kTransferBlock = 86,
  kRequestShortCircuitFds = 87,
  kReleaseShortCircuitFds = 88,
  kRequestShortCircuitShm = 89,
  kBlockGroupChecksum = 90,
};

/// Opens an operation: the version, `op` and its request.
Result<void> SendOp(Socket& socket, Op op, const google::protobuf::MessageLite& request);

/// Reads the version and the op; the request follows, for ReceiveMessage.
Result<Op> ReceiveOp(Socket& socket);

/// Responses, acks and read statuses: a message behind its varint length.
Result<void> SendMessage(Socket& socket, const google::protobuf::MessageLite& message,
                         bool more = false);
Result<void> ReceiveMessage(Socket& socket, google::protobuf::MessageLite& message);

struct PacketHeader {
  std::uint64_t offset = 0;  ///< In the block.
  std::int64_t seqno = 0;
  std::uint32_t checksum_bytes = 0;
  std::uint32_t data_bytes = 0;
  bool last = false;
  bool sync = false;
};

/// Appends what precedes a packet's checksums.
void AppendPacketHeader(const PacketHeader& header, std::string& to);

/// One system call. The views must have the header's sizes.
Result<void> SendPacket(Socket& socket, const PacketHeader& header, ByteView checksums,
                        ByteView data);

/// Refuses negative and oversized fields. The caller then receives the checksums and the data.
Result<PacketHeader> ReceivePacketHeader(Socket& socket);

}  // namespace weft::wire
