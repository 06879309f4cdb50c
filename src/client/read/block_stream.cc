#include "client/read/block_stream.h"

#include <algorithm>
#include <cstring>

#include "client/transfer_context.h"
#include "wire/data_transfer.h"

namespace weft::client {
namespace {

/// Received at a time, so that it is still in the cache when it is verified.
constexpr std::size_t kReceiveBytes = kMiB;
constexpr std::size_t kStagingBytes = 64 * kKiB;
/// Below this, a copy is cheaper than a system call.
constexpr std::size_t kMinDirectBytes = 16 * kKiB;
/// Beyond this, a new request is cheaper than reading on.
constexpr std::uint64_t kMaxSkipBytes = 256 * kKiB;

}  // namespace

Result<BlockStream> BlockStream::Request(wire::Socket socket, hadoop::ClientOperationHeader header,
                                         std::uint64_t offset, std::uint64_t end) {
  hadoop::OpReadBlock request;
  *request.mutable_header() = std::move(header);
  request.set_offset(offset);
  request.set_len(end - offset);
  RETURN_IF_ERROR(wire::SendOp(socket, wire::Op::kReadBlock, request));
  return BlockStream(std::move(socket), offset, end);
}

bool BlockStream::Reaches(std::uint64_t offset, std::uint64_t length) const {
  return offset >= position_ && offset - position_ <= kMaxSkipBytes && offset + length <= end_;
}

Result<void> BlockStream::Read(std::uint64_t offset, MutableBytes into, Duration patience) {
  if (std::exchange(patience_, patience) != patience) socket_.SetReceiveTimeout(patience);
  if (!spec_) RETURN_IF_ERROR(ReceiveResponse());
  position_ = offset;
  while (!into.empty()) {
    ASSIGN_OR_RETURN(const std::size_t count, ReadSome(into));
    position_ += count;
    into = into.subspan(count);
  }
  return {};
}

std::optional<wire::Socket> BlockStream::Finish() {
  if (received_ != packet_end_ || !verifies_) return std::nullopt;
  const Result<wire::PacketHeader> trailer = wire::ReceivePacketHeader(socket_);
  if (!trailer || !trailer->last || trailer->data_bytes + trailer->checksum_bytes != 0) {
    return std::nullopt;
  }
  hadoop::ClientReadStatus status;
  status.set_status(hadoop::CHECKSUM_OK);
  if (!wire::SendMessage(socket_, status)) return std::nullopt;
  return std::move(socket_);
}

Result<void> BlockStream::ReceiveResponse() {
  ASSIGN_OR_RETURN(const hadoop::BlockOpResponse response, ReceiveSuccess(socket_));
  const hadoop::ReadOpChecksumInfo& info = response.read_op_checksum_info();
  const auto spec =
      ec::ChecksumSpec::Make(info.checksum().type(), info.checksum().bytes_per_checksum());
  if (!spec) return spec.error().While(socket_.peer().ToString());
  if (info.chunk_offset() != RoundDown(position_, spec->chunk_bytes)) {
    return Fail(Code::kProtocol, "{} starts at byte {} when asked for {}",
                socket_.peer().ToString(), info.chunk_offset(), position_);
  }
  spec_ = *spec;
  received_ = packet_end_ = info.chunk_offset();
  return {};
}

Result<void> BlockStream::BeginPacket() {
  ASSIGN_OR_RETURN(const wire::PacketHeader header, wire::ReceivePacketHeader(socket_));
  if (header.offset != received_ || header.offset % spec_->chunk_bytes != 0 ||
      header.data_bytes == 0 || header.checksum_bytes != spec_->SumsBytes(header.data_bytes)) {
    return Fail(Code::kProtocol,
                "{} sent {} bytes with {} of checksums for offset {} when {} was due",
                socket_.peer().ToString(), header.data_bytes, header.checksum_bytes, header.offset,
                received_);
  }
  packet_begin_ = received_;
  packet_end_ = received_ + header.data_bytes;
  sums_.resize(header.checksum_bytes);
  return {};
}

/// Makes progress, though perhaps only past bytes that precede position_.
Result<std::size_t> BlockStream::ReadSome(MutableBytes into) {
  if (position_ < received_) {
    const ByteView ready = staged_.last(received_ - position_);
    const std::size_t count = std::min(ready.size(), into.size());
    std::memcpy(into.data(), ready.data(), count);
    return count;
  }
  if (received_ == packet_end_) RETURN_IF_ERROR(BeginPacket());
  const std::size_t direct = WholeChunksWithin(std::min(into.size(), kReceiveBytes));
  if (position_ == received_ && (direct >= kMinDirectBytes || received_ + direct == packet_end_)) {
    RETURN_IF_ERROR(ReceiveChunks(into.first(direct)));
    return direct;
  }
  const MutableBytes staged =
      staging_.Fit(WholeChunksWithin(RoundUp(kStagingBytes, spec_->chunk_bytes)));
  RETURN_IF_ERROR(ReceiveChunks(staged));
  staged_ = staged;
  return 0;
}

/// How much of the packet fits in `limit` without splitting a chunk.
std::size_t BlockStream::WholeChunksWithin(std::size_t limit) const {
  const std::size_t rest = packet_end_ - received_;
  return rest <= limit ? rest : RoundDown(limit, spec_->chunk_bytes);
}

Result<void> BlockStream::ReceiveChunks(MutableBytes into) {
  const MutableBytes sums = sums_;
  RETURN_IF_ERROR(received_ == packet_begin_ ? socket_.Receive({sums, into})
                                             : socket_.Receive({into}));
  const Result<void> verdict = ec::VerifyChecksums(
      *spec_, into,
      sums.subspan(spec_->SumsBytes(received_ - packet_begin_), spec_->SumsBytes(into.size())),
      received_);
  if (!verdict && verifies_) return verdict.error().While(socket_.peer().ToString());
  received_ += into.size();
  return {};
}

}  // namespace weft::client
