#include <algorithm>
#include <string>

#include "datanode/transfer/batch_scheduling.h"
#include "datanode/transfer/gate.h"
#include "datanode/transfer/operations.h"
#include "wire/data_transfer.h"
#include "wire/ipc.h"

namespace weft::datanode {
namespace {

// A cell of the built-in policies, so that a striped reader gets one cell a packet.
constexpr std::size_t kReadPacketBytes = kMiB;

// Up to here, one send of a copy is cheaper than sendfile between two sends.
constexpr std::size_t kMaxCopiedReadBytes = 32 * kKiB;

constexpr ec::ChecksumSpec kNoChecksums{.type = ChecksumType::kNull};

// Sends whole chunks that cover the range asked for.
class BlockSender {
 public:
  BlockSender(wire::Socket& socket, const ReplicaReader& replica,
              const hadoop::OpReadBlock& request, const OperationContext& context)
      : socket_(socket),
        replica_(replica),
        right_of_way_(context.right_of_way),
        bytes_read_(context.meters.bytes_read),
        for_repair_(request.header().client_name().empty()),
        spec_(request.send_checksums() ? replica.checksum() : kNoChecksums),
        packet_bytes_(std::max<std::uint64_t>(RoundDown(kReadPacketBytes, spec_.chunk_bytes),
                                              spec_.chunk_bytes)),
        offset_(RoundDown(request.offset(), spec_.chunk_bytes)),
        end_(std::min(RoundUp(request.offset() + request.len(), spec_.chunk_bytes),
                      replica.info().length)) {}

  Result<void> Send(const TransferTimeouts& timeouts) {
    QueueResponse();
    if (end_ - offset_ <= kMaxCopiedReadBytes) {
      while (offset_ < end_) RETURN_IF_ERROR(QueueCopiedPacket());
    } else {
      socket_.SetTimeout(timeouts.slow_reader_timeout);
      const BatchScheduling bulk;
      while (offset_ < end_) RETURN_IF_ERROR(SendPacketFromFile());
    }
    wire::AppendPacketHeader({.offset = end_, .seqno = seqno_, .last = true}, queued_);
    return SendQueued(/*more=*/false);
  }

  bool responded() const { return responded_; }

 private:
  void QueueResponse() {
    hadoop::BlockOpResponse response;
    response.set_status(hadoop::SUCCESS);
    hadoop::ReadOpChecksumInfo& info = *response.mutable_read_op_checksum_info();
    info.set_chunk_offset(offset_);
    info.mutable_checksum()->set_type(static_cast<hadoop::ChecksumType>(spec_.type));
    info.mutable_checksum()->set_bytes_per_checksum(spec_.chunk_bytes);
    wire::AppendDelimited(response, queued_);
  }

  // Queues all of the next packet but its data, and moves past it.
  Result<wire::PacketHeader> QueueHeaderAndSums() {
    const std::uint64_t packet_end =
        std::min(end_, RoundDown(offset_, packet_bytes_) + packet_bytes_);
    const wire::PacketHeader header{
        .offset = offset_,
        .seqno = seqno_++,
        .checksum_bytes = static_cast<std::uint32_t>(spec_.SumsBytes(packet_end - offset_)),
        .data_bytes = static_cast<std::uint32_t>(packet_end - offset_)};
    offset_ = packet_end;
    bytes_read_.Add(header.data_bytes);
    if (for_repair_) {
      right_of_way_.Yield();
    } else {
      right_of_way_.NoteClient(header.data_bytes);
    }
    wire::AppendPacketHeader(header, queued_);
    if (header.checksum_bytes > 0) {
      RETURN_IF_ERROR(replica_.ReadSums(header.offset, Extend(header.checksum_bytes)));
    }
    return header;
  }

  Result<void> QueueCopiedPacket() {
    ASSIGN_OR_RETURN(const wire::PacketHeader header, QueueHeaderAndSums());
    return replica_.Read(header.offset, Extend(header.data_bytes));
  }

  Result<void> SendPacketFromFile() {
    ASSIGN_OR_RETURN(const wire::PacketHeader header, QueueHeaderAndSums());
    RETURN_IF_ERROR(SendQueued(/*more=*/true));
    const ReplicaReader::FileRange file = replica_.file();
    return socket_.SendFile(file.descriptor, file.offset + header.offset, header.data_bytes);
  }

  MutableBytes Extend(std::size_t bytes) {
    queued_.resize(queued_.size() + bytes);
    return AsMutableBytes(queued_).last(bytes);
  }

  Result<void> SendQueued(bool more) {
    responded_ = true;
    RETURN_IF_ERROR(socket_.Send({AsBytes(queued_)}, more));
    queued_.clear();
    return {};
  }

  wire::Socket& socket_;
  const ReplicaReader& replica_;
  RightOfWay& right_of_way_;
  Counter& bytes_read_;
  const bool for_repair_;
  const ec::ChecksumSpec spec_;
  const std::uint64_t packet_bytes_;
  std::uint64_t offset_;
  const std::uint64_t end_;
  std::int64_t seqno_ = 0;
  std::string queued_;
  bool responded_ = false;
};

// Only a reader that sends a status will use the connection again; others just hang up.
Outcome HearReadStatus(wire::Socket& socket) {
  hadoop::ClientReadStatus status;
  const Result<void> heard = wire::ReceiveMessage(socket, status);
  if (!heard && heard.error().code() != Code::kProtocol) return Ending::kClose;
  if (!heard) return Failure{.error = heard.error().While("reading the status"), .responded = true};
  if (status.status() == hadoop::CHECKSUM_OK || status.status() == hadoop::SUCCESS) {
    return Ending::kReusable;
  }
  return Failure{
      .error = Fail(Code::kIo, "the reader answered {}", hadoop::Status_Name(status.status())),
      .responded = true};
}

}  // namespace

Outcome ReadBlock(const OperationContext& context, wire::Socket& socket,
                  const hadoop::OpReadBlock& request) {
  const hadoop::ExtendedBlock& block = request.header().base_header().block();
  const Result<std::unique_ptr<ReplicaReader>> replica = context.store.Read(NameOf(block));
  if (!replica) return Failure{replica.error()};
  const std::uint64_t length = (*replica)->info().length;
  if (request.offset() > length || request.len() > length - request.offset()) {
    return Failure{Fail(Code::kInvalidArgument,
                        "{} bytes at offset {} lie outside {}, which has {} bytes here",
                        request.len(), request.offset(), client::BlockName(block), length)};
  }

  BlockSender sender(socket, **replica, request, context);
  const Result<void> sent = sender.Send(context.timeouts);
  if (sent) {
    Outcome outcome = HearReadStatus(socket);
    socket.SetTimeout(context.timeouts.socket_timeout);
    return outcome;
  }
  // A reader that seeks or closes hangs up in mid-block.
  if (sent.error().code() == Code::kUnreachable) return Ending::kClose;
  return Failure{.error = sent.error(), .responded = sender.responded()};
}

}  // namespace weft::datanode
