#include "datanode/worker/piece_sink.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <optional>

#include "client/write/pipeline.h"
#include "datanode/transfer/gate.h"

namespace weft::datanode {
namespace {

// A stop cannot cut this wait short.
constexpr std::chrono::seconds kTargetConnectPatience{2};

class LocalSink final : public PieceSink {
 public:
  LocalSink(std::unique_ptr<ReplicaWriter> replica, std::uint64_t length)
      : PieceSink(replica->checksum(), length), replica_(std::move(replica)) {}

  Result<void> Finalize() override {
    RETURN_IF_ERROR(replica_->Finalize());
    return {};
  }

 private:
  Result<void> WriteChunks(ByteView bytes) override {
    const MutableBytes sums = sums_.Fit(checksum().SumsBytes(bytes.size()));
    ec::ComputeChecksums(checksum(), bytes, sums);
    return replica_->Append(replica_->length(), bytes, sums);
  }

  const std::unique_ptr<ReplicaWriter> replica_;
  AlignedBuffer sums_;
};

class RemoteSink final : public PieceSink {
 public:
  static Result<std::unique_ptr<RemoteSink>> On(wire::Socket socket, const Workshop& shop,
                                                const client::PipelineSetup& setup,
                                                const std::stop_token& stop) {
    Fd handle(::fcntl(socket.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (!handle.valid()) return SystemError(errno, "duplicating a descriptor");
    return std::make_unique<RemoteSink>(shop, setup, std::move(socket), std::move(handle), stop);
  }

  /// `handle` is a second descriptor of the socket, since a pipeline closes its own when it likes.
  RemoteSink(const Workshop& shop, const client::PipelineSetup& setup, wire::Socket socket,
             Fd handle, const std::stop_token& stop)
      : PieceSink(setup.checksum, setup.block.num_bytes()),
        peers_(shop.peers),
        target_(socket.peer()),
        handle_(std::move(handle)),
        interrupt_(std::in_place, stop, [this] { ::shutdown(handle_.get(), SHUT_RDWR); }),
        pipeline_(std::in_place, shop.peers, shop.heartbeats, setup, std::move(socket)) {}

  /// Waits for the target's answer to the request.
  bool FindsConnectionClosed() {
    pipeline_->Await();
    const Result<void> health = Health();
    return !health && health.error().code() == Code::kUnreachable;
  }

  void BeginFinalize() override { pipeline_->SendLast(); }

  Result<void> Finalize() override {
    pipeline_->Await();
    RETURN_IF_ERROR(Health());
    pipeline_.reset();
    interrupt_.reset();
    peers_.connections.Put({std::move(handle_), target_, peers_.settings.socket_timeout});
    return {};
  }

 private:
  Result<void> WriteChunks(ByteView bytes) override {
    while (!bytes.empty()) {
      const ByteView packet = bytes.first(std::min(bytes.size(), client::PacketBytes(checksum())));
      pipeline_->Send(packet);
      bytes = bytes.subspan(packet.size());
    }
    return Health();
  }

  Result<void> Health() const {
    if (const auto failure = pipeline_->failure()) return failure->error;
    return {};
  }

  client::TransferContext& peers_;
  const Address target_;
  Fd handle_;
  // Both end once the piece is finalized, and the connection is left for the next.
  std::optional<std::stop_callback<std::function<void()>>> interrupt_;
  std::optional<client::Pipeline> pipeline_;
};

}  // namespace

Result<std::unique_ptr<PieceSink>> PieceSink::Open(const Workshop& shop,
                                                   const hadoop::ExtendedBlock& piece,
                                                   const proto::PiecePlace& target,
                                                   ec::ChecksumSpec checksum,
                                                   const std::stop_token& stop) {
  if (target.uuid() == shop.store.uuid()) {
    NewReplica request{.name = NameOf(piece),
                       .checksum = checksum,
                       .disk_id = target.disk_id(),
                       .storage_type = target.storage_type(),
                       .size_hint = piece.num_bytes()};
    request.temporary = true;
    ASSIGN_OR_RETURN(auto replica, shop.store.Create(std::move(request)));
    return std::make_unique<LocalSink>(std::move(replica), piece.num_bytes());
  }
  client::PipelineSetup setup{.block = piece,
                              .targets = {{.node = NodeAt(target), .storage_id = target.disk_id()}},
                              .checksum = checksum};
  hadoop::StorageType_Parse(target.storage_type(), &setup.targets.front().storage_type);
  setup.copy = true;
  const Address address = shop.peers.AddressOf(NodeAt(target));
  if (std::optional<wire::Socket> idle = shop.peers.connections.Take(address)) {
    ASSIGN_OR_RETURN(auto sink, RemoteSink::On(*std::move(idle), shop, setup, stop));
    if (!sink->FindsConnectionClosed()) return sink;
  }
  ASSIGN_OR_RETURN(wire::Socket socket, wire::Socket::Connect(address, kTargetConnectPatience));
  ASSIGN_OR_RETURN(auto sink, RemoteSink::On(std::move(socket), shop, setup, stop));
  return sink;
}

Result<void> PieceSink::Write(ByteView bytes) {
  awaited_bytes_ -= bytes.size();
  const bool last = awaited_bytes_ == 0;
  const auto hold_back = [&](std::size_t count) {
    const ByteView held = bytes.first(std::min(count, bytes.size()));
    partial_chunk_.insert(partial_chunk_.end(), held.begin(), held.end());
    bytes = bytes.subspan(held.size());
  };
  if (!partial_chunk_.empty()) {
    hold_back(checksum_.chunk_bytes - partial_chunk_.size());
    if (partial_chunk_.size() < checksum_.chunk_bytes && !last) return {};
    RETURN_IF_ERROR(WriteChunks(partial_chunk_));
    partial_chunk_.clear();
  }
  const std::size_t ready = last ? bytes.size() : RoundDown(bytes.size(), checksum_.chunk_bytes);
  if (ready > 0) RETURN_IF_ERROR(WriteChunks(bytes.first(ready)));
  bytes = bytes.subspan(ready);
  hold_back(bytes.size());
  return {};
}

}  // namespace weft::datanode
