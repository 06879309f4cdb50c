#include <optional>

#include "datanode/transfer/block_receiver.h"
#include "datanode/transfer/gate.h"
#include "datanode/transfer/operations.h"
#include "datanode/transfer/pipeline.h"
#include "ec/geometry.h"
#include "wire/data_transfer.h"

namespace weft::datanode {
namespace {

using hadoop::OpWriteBlock;

// The default of dfs.replication.max.
constexpr int kMaxPipelineNodes = 512;

// Whether it joins a pipeline that has lost a node.
bool IsTransfer(const OpWriteBlock& request) {
  return request.stage() == OpWriteBlock::TRANSFER_RBW ||
         request.stage() == OpWriteBlock::TRANSFER_FINALIZED;
}

bool MakesReplica(const OpWriteBlock& request) {
  return request.stage() == OpWriteBlock::PIPELINE_SETUP_CREATE || IsTransfer(request);
}

// HBase writes its log to each replica by itself, under the name of Hadoop's client, and names no
// size; nor do the Go and Rust clients. It would rather begin another log than wait.
bool WaitsForRestart(const OpWriteBlock& request) {
  const hadoop::ExtendedBlock& block = request.header().base_header().block();
  const bool fans_out = request.header().client_name().starts_with("DFSClient_") &&
                        request.pipeline_size() == 1 && request.targets().empty() &&
                        block.num_bytes() == 0 && !ec::IsStriped(NameOf(block).id);
  return !request.header().client_name().empty() && !IsTransfer(request) && !fans_out;
}

Result<ec::ChecksumSpec> CheckWrite(const OpWriteBlock& request) {
  const std::string& stage = OpWriteBlock::BlockConstructionStage_Name(request.stage());
  if (request.stage() == OpWriteBlock::DATA_STREAMING ||
      request.stage() == OpWriteBlock::PIPELINE_CLOSE) {
    return Fail(Code::kInvalidArgument, "a write cannot begin at the stage {}", stage);
  }
  if (request.header().client_name().empty() && !MakesReplica(request)) {
    return Fail(Code::kInvalidArgument, "the stage {} needs a client name", stage);
  }
  if (request.targets_size() >= kMaxPipelineNodes) {
    return Fail(Code::kInvalidArgument, "a pipeline of {} DataNodes exceeds the limit of {}",
                request.targets_size() + 1, kMaxPipelineNodes);
  }
  const hadoop::Checksum& checksum = request.requested_checksum();
  return ec::ChecksumSpec::Make(checksum.type(), checksum.bytes_per_checksum());
}

template <typename List>
void DropFirst(List& list) {
  if (!list.empty()) list.erase(list.begin());
}

// The same request as the first target must see it.
OpWriteBlock RequestForMirror(const OpWriteBlock& request) {
  OpWriteBlock next = request;
  next.clear_storage_type();
  next.clear_storage_id();
  next.set_pinning(request.target_pinnings_size() > 0 && request.target_pinnings(0));
  if (request.target_storage_types_size() > 0) {
    next.set_storage_type(request.target_storage_types(0));
  }
  if (request.target_storage_ids_size() > 0) next.set_storage_id(request.target_storage_ids(0));
  DropFirst(*next.mutable_targets());
  DropFirst(*next.mutable_target_storage_types());
  DropFirst(*next.mutable_target_storage_ids());
  DropFirst(*next.mutable_target_pinnings());
  return next;
}

class BlockWrite {
 public:
  BlockWrite(const OperationContext& context, wire::Socket& upstream, const OpWriteBlock& request)
      : context_(context), upstream_(upstream), request_(request) {
    if (WaitsForRestart(request)) ticket_.emplace(context.handover);
  }

  Outcome Run() {
    if (std::optional<Failure> failure = SetUp()) return *std::move(failure);
    return AfterResponse(RespondAndReceive());
  }

  Outcome Resume(Fd mirror) { return AfterResponse(ReopenAndReceive(std::move(mirror))); }

 private:
  static Outcome AfterResponse(const Result<Ending>& ending) {
    if (ending) return *ending;
    return Failure{.error = ending.error(), .responded = true};
  }

  Result<Ending> ReopenAndReceive(Fd mirror) {
    ASSIGN_OR_RETURN(reception_.checksum, CheckWrite(request_));
    if (mirror.valid()) Use(wire::Socket(std::move(mirror), MirrorAddress(), MirrorTimeout()));
    RETURN_IF_ERROR(OpenReplica());
    return Receive();
  }

  Address MirrorAddress() const { return context_.peers->AddressOf(request_.targets(0)); }
  Duration MirrorTimeout() const {
    return context_.timeouts.MirrorTimeout(request_.targets().size());
  }
  void Use(wire::Socket mirror) {
    mirror_ = {
        .socket = std::move(mirror), .nodes = request_.targets_size(), .timeout = MirrorTimeout()};
  }

  // The mirror is asked first and heard last, so that all nodes open their replicas at once.
  std::optional<Failure> SetUp() {
    const Result<ec::ChecksumSpec> spec = CheckWrite(request_);
    if (!spec) return Failure{spec.error()};
    reception_ = {.checksum = *spec, .stays_open = request_.stage() == OpWriteBlock::TRANSFER_RBW};
    if (const Result<void> asked = AskMirror(); !asked) return MirrorFailure(asked.error());
    if (const Result<void> opened = OpenReplica(); !opened) return Failure{opened.error()};
    return HearMirror();
  }

  Result<void> AskMirror() {
    if (request_.targets().empty()) return {};
    ASSIGN_OR_RETURN(wire::Socket socket, wire::Socket::Connect(MirrorAddress(), MirrorTimeout()));
    Use(std::move(socket));
    return wire::SendOp(mirror_->socket, wire::Op::kWriteBlock, RequestForMirror(request_));
  }

  std::optional<Failure> HearMirror() {
    if (!mirror_) return std::nullopt;
    hadoop::BlockOpResponse response;
    if (const Result<void> heard = wire::ReceiveMessage(mirror_->socket, response); !heard) {
      return MirrorFailure(heard.error());
    }
    if (response.status() == hadoop::SUCCESS) return std::nullopt;
    const Error error(Code::kIo, response.message());
    if (response.first_bad_link().empty()) return MirrorFailure(error);
    return Failure{.error = error, .bad_link = response.first_bad_link()};
  }

  Failure MirrorFailure(const Error& error) const {
    return Failure::OfPeer(request_.targets(0), error);
  }

  Result<void> OpenReplica() {
    const hadoop::ExtendedBlock& block = request_.header().base_header().block();
    const GenerationStamp latest(request_.latest_generation_stamp());
    ReplicaName name = NameOf(block);
    const Interrupt interrupt = [this] { BreakConnections(); };

    if (MakesReplica(request_)) {
      if (latest != GenerationStamp()) name.stamp = latest;
      NewReplica fresh{.name = std::move(name),
                       .checksum = reception_.checksum,
                       .disk_id = request_.storage_id(),
                       .storage_type = hadoop::StorageType_Name(request_.storage_type()),
                       .size_hint = block.num_bytes(),
                       .interrupt = interrupt};
      if (request_.store_without_checksums()) fresh.checksum.type = ChecksumType::kNull;
      // Half a copy must not pass for a replica: a lease recovery would cut the block to it.
      fresh.temporary = IsTransfer(request_) || request_.header().client_name().empty();
      ASSIGN_OR_RETURN(replica_, context_.store.Create(std::move(fresh)));
      return {};
    }
    Reopening reopening{
        .name = std::move(name), .new_stamp = latest, .min_length = request_.min_bytes_rcvd()};
    if (request_.stage() == OpWriteBlock::PIPELINE_CLOSE_RECOVERY) {
      RETURN_IF_ERROR(context_.store.RecoverClose(std::move(reopening)));
      return {};
    }
    if (request_.stage() == OpWriteBlock::PIPELINE_SETUP_APPEND_RECOVERY) {
      RETURN_IF_ERROR(CheckNothingAppended(reopening));
    }
    reopening.exact_length = request_.stage() == OpWriteBlock::PIPELINE_SETUP_APPEND;
    reopening.interrupt = interrupt;
    ASSIGN_OR_RETURN(replica_, context_.store.Reopen(std::move(reopening)));
    return {};
  }

  // This appender has sent nothing, so further bytes are another's, and its own would be skipped.
  Result<void> CheckNothingAppended(const Reopening& reopening) const {
    ASSIGN_OR_RETURN(const auto replica, context_.store.Read(reopening.name));
    if (replica->info().length == reopening.min_length) return {};
    return Fail(Code::kIo, "blk_{} has {} bytes here, but its appender starts at {}",
                reopening.name.id, replica->info().length, reopening.min_length);
  }

  void BreakConnections() const {
    upstream_.Shutdown();
    if (mirror_) mirror_->socket.Shutdown();
  }

  Result<Ending> RespondAndReceive() {
    hadoop::BlockOpResponse response;
    response.set_status(hadoop::SUCCESS);
    response.set_first_bad_link("");
    RETURN_IF_ERROR(wire::SendMessage(upstream_, response));
    if (!replica_) return Ending::kReusable;  // No packets follow a close recovery.
    return Receive();
  }

  Result<Ending> Receive() {
    if (!request_.header().client_name().empty()) {
      reception_.on_packet = std::bind_front(&RightOfWay::NoteClient, &context_.right_of_way);
    } else if (!IsTransfer(request_)) {
      reception_.on_packet = [this](std::size_t /*bytes*/) { context_.right_of_way.Yield(); };
    }
    reception_.sums_optional = request_.allow_lazy_persist();
    reception_.bytes_written = &context_.meters.bytes_written;
    Inlet inlet(upstream_, ticket_ ? &context_.handover : nullptr,
                context_.timeouts.WriterTimeout());
    Pipeline pipeline(inlet, mirror_ ? &*mirror_ : nullptr, *replica_, context_.clock);
    ASSIGN_OR_RETURN(const Received received,
                     ReceiveBlock(inlet, *replica_, pipeline, context_.buffers, reception_));
    if (received == Received::kUntilHandover) return Pause();
    if (inlet.has_buffered()) return Fail(Code::kProtocol, "bytes follow the last packet");
    return Ending::kReusable;
  }

  Result<Ending> Pause() {
    context_.handover.Add(RequestToResume(), upstream_, mirror_ ? &mirror_->socket : nullptr);
    ticket_.reset();
    // Else the next process would check the unsynced bytes and write them again before it listens,
    // which can take longer than writers wait.
    RETURN_IF_ERROR(replica_->Sync());
    return Ending::kClose;
  }

  // The replica keeps its stamp, since neither the writer nor the NameNode hears of this.
  OpWriteBlock RequestToResume() const {
    OpWriteBlock resuming = request_;
    hadoop::ExtendedBlock& block =
        *resuming.mutable_header()->mutable_base_header()->mutable_block();
    if (request_.latest_generation_stamp() != 0) {
      block.set_generation_stamp(request_.latest_generation_stamp());
    }
    resuming.set_stage(OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY);
    resuming.set_latest_generation_stamp(block.generation_stamp());
    resuming.set_min_bytes_rcvd(replica_->length());
    return resuming;
  }

  const OperationContext& context_;
  wire::Socket& upstream_;
  const OpWriteBlock& request_;
  std::optional<Handover::Ticket> ticket_;
  Reception reception_;
  std::optional<Mirror> mirror_;
  // Destroyed before the mirror, which its interrupt uses.
  std::unique_ptr<ReplicaWriter> replica_;
};

}  // namespace

Outcome WriteBlock(const OperationContext& context, wire::Socket& socket,
                   const OpWriteBlock& request) {
  return BlockWrite(context, socket, request).Run();
}

Outcome ResumeWrite(const OperationContext& context, wire::Socket& socket,
                    const OpWriteBlock& request, Fd mirror) {
  return BlockWrite(context, socket, request).Resume(std::move(mirror));
}

}  // namespace weft::datanode
