#include "client/write/pipeline.h"

#include <algorithm>

#include "wire/ack.h"
#include "wire/convert.h"
#include "wire/poll.h"

namespace weft::client {
namespace {

using hadoop::OpWriteBlock;

/// Acknowledgements are left to gather up to this many, so that one system call reads them all.
constexpr std::size_t kAckBatch = 8;
constexpr std::size_t kMaxUnackedPackets = 1024;

/// Each node of a chain waits longer than the next, so that the one nearest a stuck node names it.
Duration TimeoutFor(const TransferSettings& settings, std::size_t nodes) {
  constexpr Duration kPerNode = std::chrono::seconds(5);
  return settings.socket_timeout + (kPerNode * static_cast<int>(nodes > 1 ? nodes : 0));
}

/// A copy of a replica that has no checksums gets some for the way, or its target would finalize
/// whatever arrived.
ec::ChecksumSpec ChecksumOnTheWay(const PipelineSetup& setup) {
  const bool is_copy = setup.copy || setup.stage == OpWriteBlock::TRANSFER_RBW ||
                       setup.stage == OpWriteBlock::TRANSFER_FINALIZED;
  if (!is_copy || setup.checksum.type != ChecksumType::kNull) return setup.checksum;
  return {.type = ChecksumType::kCrc32c, .chunk_bytes = setup.checksum.chunk_bytes};
}

OpWriteBlock WriteRequest(const TransferContext& context, const PipelineSetup& setup) {
  OpWriteBlock request;
  *request.mutable_header() = context.HeaderFor(setup.block, setup.token);
  if (setup.copy) request.mutable_header()->set_client_name("");
  request.set_stage(setup.stage);
  request.set_pipeline_size(setup.targets.size());
  request.set_min_bytes_rcvd(setup.acked_bytes);
  request.set_max_bytes_rcvd(setup.sent_bytes);
  request.set_latest_generation_stamp(setup.new_stamp);
  hadoop::Checksum& checksum = *request.mutable_requested_checksum();
  const ec::ChecksumSpec on_the_way = ChecksumOnTheWay(setup);
  if (on_the_way != setup.checksum) request.set_store_without_checksums(true);
  checksum.set_type(static_cast<hadoop::ChecksumType>(on_the_way.type));
  checksum.set_bytes_per_checksum(setup.checksum.chunk_bytes);
  request.set_storage_type(setup.targets.front().storage_type);
  request.set_storage_id(setup.targets.front().storage_id);
  for (const Target& target : std::span(setup.targets).subspan(1)) {
    *request.add_targets() = target.node;
    request.add_target_storage_types(target.storage_type);
    request.add_target_storage_ids(target.storage_id);
    request.add_target_pinnings(false);
  }
  return request;
}

/// DataNodes hang up on a connection that stays silent, as the good ones do while a dead host is
/// waited for; so after such a wait they are made again.
std::vector<Result<wire::Socket>> ConnectFresh(const TransferContext& context,
                                               std::span<const Address> peers) {
  const Duration timeout = context.settings.socket_timeout;
  const Instant start = context.clock.Now();
  std::vector<Result<wire::Socket>> sockets = wire::Socket::ConnectAll(peers, timeout);
  if (context.clock.Now() - start < std::min<Duration>(timeout / 2, std::chrono::seconds(1))) {
    return sockets;
  }
  for (std::size_t i = 0; i < peers.size(); ++i) {
    if (sockets[i]) sockets[i] = wire::Socket::Connect(peers[i], timeout);
  }
  return sockets;
}

bool HasRoom(const wire::Socket& socket) {
  return wire::PollOne(socket.descriptor(), POLLOUT, Duration::zero());
}

}  // namespace

Target Target::At(const hadoop::LocatedBlock& block, int position) {
  Target target{.node = block.locs(position)};
  if (position < block.storage_types_size()) target.storage_type = block.storage_types(position);
  if (position < block.storage_ids_size()) target.storage_id = block.storage_ids(position);
  return target;
}

std::vector<Target> Target::AllOf(const hadoop::LocatedBlock& block) {
  std::vector<Target> targets;
  targets.reserve(block.locs_size());
  for (int i = 0; i < block.locs_size(); ++i) targets.push_back(At(block, i));
  return targets;
}

std::size_t PacketBytes(ec::ChecksumSpec checksum) {
  return RoundUp(256 * kKiB, checksum.chunk_bytes);
}

Result<Pipelines> Pipeline::OpenAll(TransferContext& context, Heartbeats& heartbeats,
                                    std::span<const PipelineSetup> setups) {
  std::vector<Address> heads;
  for (const PipelineSetup& setup : setups) {
    heads.push_back(context.AddressOf(setup.targets.front().node));
  }
  Pipelines pipelines;
  for (Result<wire::Socket>& socket : ConnectFresh(context, heads)) {
    if (!socket && socket.error().code() != Code::kUnreachable &&
        socket.error().code() != Code::kTimeout) {
      return socket.error();
    }
    pipelines.push_back(std::make_unique<Pipeline>(context, heartbeats, setups[pipelines.size()],
                                                   std::move(socket)));
  }
  return pipelines;
}

Pipeline::Pipeline(TransferContext& context, Heartbeats& heartbeats, const PipelineSetup& setup,
                   Result<wire::Socket> socket)
    : clock_(context.clock),
      heartbeats_(heartbeats),
      checksum_(ChecksumOnTheWay(setup)),
      timeout_(TimeoutFor(context.settings, setup.targets.size())),
      ended_(setup.stage == OpWriteBlock::PIPELINE_CLOSE_RECOVERY),
      sent_bytes_(setup.acked_bytes),
      acked_bytes_(setup.acked_bytes),
      waiting_since_(clock_.Now()) {
  for (const Target& target : setup.targets)
    nodes_.push_back(wire::TransferAddress(target.node.id()));
  if (!socket) {
    Break(0, socket.error());
    return;
  }
  socket_.emplace(*std::move(socket));
  socket_->SetTimeout(timeout_);
  const auto sent = wire::SendOp(*socket_, wire::Op::kWriteBlock, WriteRequest(context, setup));
  if (!sent) Break(0, sent.error());
  heartbeats_.Add(*this);
}

Pipeline::~Pipeline() { heartbeats_.Remove(*this); }

void Pipeline::Send(ByteView data) {
  const std::scoped_lock lock(mutex_);
  SendLocked(sent_bytes_, data, /*sync=*/false);
}

void Pipeline::SendAt(std::uint64_t offset, ByteView data, bool sync) {
  const std::scoped_lock lock(mutex_);
  SendLocked(offset, data, sync);
}

void Pipeline::SendLast() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  // By default, Apache's DataNodes sync a finished block only when asked.
  Transmit({.offset = sent_bytes_, .last = true, .sync = true}, {});
}

void Pipeline::Await(std::size_t max_unacked) {
  const std::scoped_lock lock(mutex_);
  AwaitLocked(max_unacked);
}

void Pipeline::Poll() {
  const std::scoped_lock lock(mutex_);
  ReceiveReady();
}

bool Pipeline::set_up() const {
  const std::scoped_lock lock(mutex_);
  return set_up_;
}

std::optional<PipelineFailure> Pipeline::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

std::uint64_t Pipeline::acked_bytes() const {
  const std::scoped_lock lock(mutex_);
  return acked_bytes_;
}

void Pipeline::BeatUnlessBusy() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  ReceiveReady();
  Beat();
}

bool Pipeline::awaiting(std::size_t max_unacked) const {
  return !failure_ && (!set_up_ || unacked_ends_.size() > max_unacked);
}

void Pipeline::SendLocked(std::uint64_t offset, ByteView data, bool sync) {
  if (unacked_ends_.size() >= kAckBatch) ReceiveReady();
  AwaitLocked(kMaxUnackedPackets - 1);
  Transmit({.offset = offset, .sync = sync}, data);
}

void Pipeline::Transmit(wire::PacketHeader header, ByteView data) {
  if (failure_) return;
  sums_.resize(checksum_.SumsBytes(data.size()));
  ec::ComputeChecksums(checksum_, data, sums_);
  header.seqno = next_seqno_++;
  header.checksum_bytes = static_cast<std::uint32_t>(sums_.size());
  header.data_bytes = static_cast<std::uint32_t>(data.size());
  if (!awaiting(0)) waiting_since_ = clock_.Now();
  sent_bytes_ = header.offset + data.size();
  unacked_ends_.push_back(sent_bytes_);
  if (const Result<void> sent = wire::SendPacket(*socket_, header, sums_, data); !sent) {
    ReceiveReady();  // The first node may have said why, and whose fault it is.
    Break(0, sent.error());
  }
}

void Pipeline::Beat() {
  if (failure_ || !set_up_ || ended_ || !HasRoom(*socket_)) return;
  const Result<void> sent = wire::SendPacket(*socket_, {.seqno = wire::kHeartbeatSeqno}, {}, {});
  if (!sent) Break(0, sent.error());
}

void Pipeline::AwaitLocked(std::size_t max_unacked) {
  while (awaiting(max_unacked)) {
    const Duration left = waiting_since_ + timeout_ - clock_.Now();
    if (socket_->WaitReadable(std::clamp(left, Duration::zero(), heartbeats_.period()))) {
      ReceiveNext();
    } else if (left > Duration::zero()) {
      Beat();
    } else {
      Break(0, Fail(Code::kTimeout, "{} acknowledged nothing for {} ms", nodes_[0].ToString(),
                    timeout_ / std::chrono::milliseconds(1)));
    }
  }
}

void Pipeline::ReceiveReady() {
  // After the last reply comes the end of the stream, which is no failure.
  while (!failure_ && (!ended_ || awaiting(0)) && socket_->WaitReadable(Duration::zero())) {
    ReceiveNext();
  }
}

void Pipeline::ReceiveNext() {
  if (set_up_) {
    ReceiveAck();
  } else {
    ReceiveSetupReply();
  }
}

void Pipeline::ReceiveSetupReply() {
  hadoop::BlockOpResponse reply;
  if (const Result<void> received = wire::ReceiveMessage(*socket_, reply); !received) {
    Break(0, received.error());
  } else if (reply.status() != hadoop::SUCCESS) {
    const auto named = std::ranges::find(nodes_, reply.first_bad_link(), &Address::ToString);
    const std::size_t culprit = named == nodes_.end() ? 0 : named - nodes_.begin();
    Break(culprit, Refusal(nodes_[culprit], reply.status(), reply.message()));
  } else {
    set_up_ = true;
  }
}

void Pipeline::ReceiveAck() {
  hadoop::PipelineAck ack;
  if (const Result<void> received = wire::ReceiveMessage(*socket_, ack); !received) {
    Break(0, received.error());
    return;
  }
  const int replies = std::min(ack.reply_size(), static_cast<int>(nodes_.size()));
  for (int node = 0; node < replies; ++node) {
    if (const hadoop::Status status = wire::StatusOfNode(ack, node); status != hadoop::SUCCESS) {
      Break(node, Refusal(nodes_[node], status, ack.cause()));
      return;
    }
  }
  if (ack.seqno() == wire::kHeartbeatSeqno) return;
  const std::int64_t due = next_seqno_ - std::ssize(unacked_ends_);
  if (unacked_ends_.empty() || ack.seqno() != due || replies < std::ssize(nodes_)) {
    Break(0, Fail(Code::kProtocol, "{} acknowledged packet {} for {} nodes, not packet {} for {}",
                  nodes_[0].ToString(), ack.seqno(), replies, due, nodes_.size()));
    return;
  }
  acked_bytes_ = unacked_ends_.front();
  unacked_ends_.pop_front();
  waiting_since_ = clock_.Now();
}

void Pipeline::Break(std::size_t culprit, Error error) {
  if (!failure_) failure_ = {culprit, std::move(error)};
  socket_.reset();
}

}  // namespace weft::client
