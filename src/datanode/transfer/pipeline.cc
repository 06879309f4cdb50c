#include "datanode/transfer/pipeline.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "datanode/transfer/status.h"
#include "wire/ack.h"
#include "wire/ipc.h"
#include "wire/poll.h"

namespace weft::datanode {
namespace {

// Well inside a writer's window, which for Java is 80 packets.
constexpr std::size_t kMaxHeldAcks = 16;
constexpr std::size_t kMaxHeldDataBytes = kMiB;

// So few acks fit any socket buffer: the mirror never waits to send them while we wait to send it
// a packet. At this many, upstream is left unread.
constexpr std::size_t kMaxOwedAcks = 512;

// Deadlines are kept this coarsely, so that a healthy pipeline never changes a socket's timeout.
using Deciseconds = std::chrono::duration<std::int64_t, std::deci>;

}  // namespace

Result<void> Pipeline::AwaitPacket() {
  bool packet_waits = false;
  while (!packet_waits && !owed_by_mirror_.empty()) {
    RETURN_IF_ERROR(AwaitPacketOrAck(packet_waits));
    if (!packet_waits) RETURN_IF_ERROR(Flush());
  }
  if (held_packets_ == 0) return {};
  // A small packet is a flush, whose writer sends nothing until it has the ack.
  const bool bulk = held_data_bytes_ >= kBulkPacketBytes;
  if (!holds_enough() && (packet_waits || inlet_.has_buffered() ||
                          (bulk && upstream_.WaitReadable(Duration::zero())))) {
    return {};
  }
  return Flush();
}

Result<void> Pipeline::AwaitPacketOrAck(bool& packet_waits) {
  const Duration patience = MirrorPatience();
  if (owed_by_mirror_.size() >= kMaxOwedAcks || patience <= Duration::zero()) {
    RETURN_IF_ERROR(Flush());
    return RelayAck();
  }
  std::array<pollfd, 2> watched{
      {{.fd = upstream_.descriptor(), .events = POLLIN, .revents = 0},
       {.fd = mirror_->socket.descriptor(), .events = POLLIN, .revents = 0}}};
  const bool has_work =
      held_packets_ > 0 || inlet_.has_buffered() || mirror_->socket.has_buffered();
  wire::PollAny(watched, has_work ? Duration::zero() : patience);

  packet_waits = watched[0].revents != 0 || inlet_.has_buffered();
  bool ack_waits = watched[1].revents != 0 || mirror_->socket.has_buffered();
  for (; ack_waits && !owed_by_mirror_.empty(); ack_waits = mirror_->socket.has_buffered()) {
    RETURN_IF_ERROR(RelayAck());
  }
  return {};
}

Result<void> Pipeline::Forward(const wire::PacketHeader& header, ByteView sums, ByteView data) {
  if (mirror_ == nullptr) return {};
  if (owed_by_mirror_.empty()) mirror_progress_ = clock_.Now();
  LimitMirrorCalls();
  const Result<void> sent = wire::SendPacket(mirror_->socket, header, sums, data);
  if (sent) return {};
  // Before it hung up, the mirror may have named a culprit further down.
  while (!owed_by_mirror_.empty() && mirror_->socket.WaitReadable(Duration::zero())) {
    RETURN_IF_ERROR(RelayAck());
  }
  return BlameMirror(owed_by_mirror_.empty() ? header.seqno : owed_by_mirror_.front().seqno,
                     sent.error());
}

void Pipeline::Accept(const wire::PacketHeader& header) {
  const Accepted packet{.seqno = header.seqno,
                        .end_offset = header.offset + header.data_bytes,
                        .bytes = header.data_bytes};
  if (mirror_ != nullptr) {
    owed_by_mirror_.push_back(packet);
    return;
  }
  BeginAck(packet.seqno, hadoop::SUCCESS);
  HoldAck(packet);
}

Result<void> Pipeline::Flush() {
  if (held_acks_.empty()) return {};
  Result<void> sent = upstream_.Send({AsBytes(held_acks_)});
  held_acks_.clear();
  held_packets_ = 0;
  held_data_bytes_ = 0;
  return sent;
}

Result<void> Pipeline::Settle() {
  while (!owed_by_mirror_.empty()) {
    if (!mirror_->socket.has_buffered()) RETURN_IF_ERROR(Flush());
    RETURN_IF_ERROR(RelayAck());
  }
  return Flush();
}

Error Pipeline::Reject(std::int64_t seqno, const Error& error) {
  if (!Settle()) return error;
  BeginAck(seqno, StatusOf(error));
  return SendFailedAck(error);
}

Result<void> Pipeline::RelayAck() {
  const Accepted packet = owed_by_mirror_.front();
  LimitMirrorCalls();
  if (const Result<void> got = wire::ReceiveMessage(mirror_->socket, mirror_ack_); !got) {
    return BlameMirror(packet.seqno, got.error());
  }
  mirror_progress_ = clock_.Now();

  BeginAck(packet.seqno, hadoop::SUCCESS);
  for (int node = 0; node < std::min(mirror_ack_.reply_size(), mirror_->nodes); ++node) {
    const hadoop::Status status = wire::StatusOfNode(mirror_ack_, node);
    AddStatus(status);
    if (status != hadoop::SUCCESS) {
      return SendFailedAck(Fail(Code::kIo, "{} passed on {}: {}", mirror_->socket.peer().ToString(),
                                hadoop::Status_Name(status), mirror_ack_.cause()));
    }
  }
  if (mirror_ack_.seqno() != packet.seqno || mirror_ack_.reply_size() != mirror_->nodes) {
    return BlameMirror(
        packet.seqno,
        Fail(Code::kProtocol, "it acked packet {} for {} nodes, instead of packet {} for {}",
             mirror_ack_.seqno(), mirror_ack_.reply_size(), packet.seqno, mirror_->nodes));
  }
  owed_by_mirror_.pop_front();
  HoldAck(packet);
  return {};
}

Error Pipeline::BlameMirror(std::int64_t seqno, const Error& error) {
  BeginAck(seqno, hadoop::SUCCESS);
  AddStatus(hadoop::ERROR);
  return SendFailedAck(error.While("the next DataNode failed"));
}

Duration Pipeline::MirrorPatience() const {
  return mirror_progress_ + mirror_->timeout - clock_.Now();
}

// A send that blocks late must not restart the mirror's time: upstream would blame this node first.
void Pipeline::LimitMirrorCalls() {
  const Duration limit = std::max(std::chrono::ceil<Deciseconds>(MirrorPatience()), Deciseconds(1));
  if (limit == mirror_call_limit_) return;
  mirror_call_limit_ = limit;
  mirror_->socket.SetTimeout(limit);
}

void Pipeline::BeginAck(std::int64_t seqno, hadoop::Status own_status) {
  ack_.Clear();
  ack_.set_seqno(seqno);
  AddStatus(own_status);
}

void Pipeline::AddStatus(hadoop::Status status) {
  ack_.add_reply(status);
  ack_.add_flag(static_cast<std::uint32_t>(status));
}

void Pipeline::HoldAck(const Accepted& packet) {
  replica_.SetVisibleLength(packet.end_offset);
  wire::AppendDelimited(ack_, held_acks_);
  ++held_packets_;
  held_data_bytes_ += packet.bytes;
}

Error Pipeline::SendFailedAck(const Error& error) {
  ack_.set_cause(error.message());
  wire::AppendDelimited(ack_, held_acks_);
  // Whether or not upstream hears of it, `error` is the cause.
  static_cast<void>(Flush());
  return error;
}

bool Pipeline::holds_enough() const {
  return held_packets_ >= kMaxHeldAcks || held_data_bytes_ >= kMaxHeldDataBytes;
}

}  // namespace weft::datanode
