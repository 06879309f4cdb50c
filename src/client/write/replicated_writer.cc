#include <algorithm>
#include <deque>

#include "client/write/block_writer.h"
#include "client/write/replica_chain.h"
#include "common/copy.h"

namespace weft::client {
namespace {

constexpr std::size_t kMaxKeptPackets = 32;

class ReplicatedWriter final : public FlushingWriter {
 public:
  ReplicatedWriter(OpenFile& file, std::optional<hadoop::LocatedBlock> partial)
      : file_(file),
        chunk_bytes_(file.settings().checksum.chunk_bytes),
        packet_bytes_(PacketBytes(file.settings().checksum)),
        partial_(std::move(partial)) {
    if (partial_) next_.offset = sent_bytes_ = partial_->b().num_bytes();
  }

  std::size_t unit_bytes() const override { return packet_bytes_; }

  Result<void> Write(ByteView bytes) override {
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), RoomInPacket()));
      bytes = bytes.subspan(part.size());
      Gather(part);
      if (RoomInPacket() > 0) break;
      RETURN_IF_ERROR(SendNext(/*sync=*/false));
      RETURN_IF_ERROR(Await(kMaxKeptPackets));
      if (sent_bytes_ == file_.block_bytes()) RETURN_IF_ERROR(Finish());
    }
    return {};
  }

  Result<void> Flush(FlushOptions options) override {
    const bool sync = options.to_disk && (has_unsent() || (chain_ && !synced_));
    if (has_unsent()) {
      RETURN_IF_ERROR(SendNext(sync));
    } else if (sync) {
      AskForSync();
    }
    if (chain_) {
      RETURN_IF_ERROR(Await(0, sync));
      chain_->NotePromise();
    }
    if (sync) synced_ = true;
    // A NameNode that knows a block to hold bytes never takes it for one that was not begun.
    if (unrecorded_length_ && (options.update_length || !block_recorded_)) {
      RETURN_IF_ERROR(file_.RecordLength(*std::exchange(unrecorded_length_, std::nullopt)));
      block_recorded_ = true;
    }
    return {};
  }

  Result<void> Finish() override {
    if (has_unsent()) RETURN_IF_ERROR(SendNext(/*sync=*/false));
    if (!chain_) return {};
    RETURN_IF_ERROR(Await(0));
    RETURN_IF_ERROR(chain_->Close(sent_bytes_));
    chain_.reset();
    next_.offset = next_.size = sent_bytes_ = 0;
    return {};
  }

  std::vector<Target> targets() const override {
    if (chain_) return chain_->targets();
    return partial_ ? Target::AllOf(*partial_) : std::vector<Target>();
  }

 private:
  struct Packet {
    AlignedBuffer memory{};
    std::uint64_t offset = 0;  // In the block.
    std::size_t size = 0;

    std::uint64_t end() const { return offset + size; }
    ByteView data() const { return memory.bytes().first(size); }
  };

  bool has_unsent() const { return next_.end() > sent_bytes_; }

  /// An append starts in mid-chunk, and such a packet must end with its chunk.
  std::size_t RoomInPacket() const {
    const std::uint64_t end = next_.offset % chunk_bytes_ == 0
                                  ? next_.offset + packet_bytes_
                                  : RoundUp(next_.offset, chunk_bytes_);
    return std::min(end, file_.block_bytes()) - next_.end();
  }

  void Gather(ByteView bytes) {
    if (next_.memory.size() == 0 && !spare_.empty()) {
      next_.memory = std::move(spare_.back());
      spare_.pop_back();
    }
    CopyTo(bytes, next_.memory.Fit(packet_bytes_).subspan(next_.size));
    next_.size += bytes.size();
  }

  Result<void> SendNext(bool sync) {
    if (!chain_) RETURN_IF_ERROR(BeginBlock());
    const Packet& sent = kept_.emplace_back(std::exchange(next_, {}));
    chain_->pipeline().SendAt(sent.offset, sent.data(), sync);
    unrecorded_length_ = sent_bytes_ = sent.end();
    synced_ = false;
    // A partial chunk is sent again with what follows it, so that one packet will do.
    next_.offset = std::max(sent.offset, RoundDown(sent.end(), chunk_bytes_));
    if (next_.offset < sent.end()) Gather(sent.data().subspan(next_.offset - sent.offset));
    return {};
  }

  /// In an empty packet: Apache's DataNodes ignore the flag on bytes that they already have.
  void AskForSync() { chain_->pipeline().SendAt(sent_bytes_, {}, /*sync=*/true); }

  Result<void> BeginBlock() {
    block_recorded_ = false;
    chain_.emplace(file_);
    if (!partial_) return chain_->Create();
    return chain_->Reopen(*std::exchange(partial_, std::nullopt));
  }

  /// `sync` says that the last packet asked for one.
  Result<void> Await(std::size_t max_unacked, bool sync = false) {
    while (true) {
      chain_->pipeline().Await(max_unacked);
      ReleaseAcknowledged();
      if (!chain_->pipeline().failure()) return {};
      RETURN_IF_ERROR(chain_->Recover(sent_bytes_));
      for (const Packet& packet : kept_) {
        chain_->pipeline().SendAt(packet.offset, packet.data(), /*sync=*/false);
      }
      if (sync) AskForSync();
      synced_ = false;
    }
  }

  void ReleaseAcknowledged() {
    const std::uint64_t acked = chain_->pipeline().acked_bytes();
    for (; !kept_.empty() && kept_.front().end() <= acked; kept_.pop_front()) {
      spare_.push_back(std::move(kept_.front().memory));
    }
  }

  OpenFile& file_;
  const std::size_t chunk_bytes_;
  const std::size_t packet_bytes_;
  std::optional<hadoop::LocatedBlock> partial_;  // Until there is something to add to it.
  std::optional<ReplicaChain> chain_;            // Empty between blocks.
  std::uint64_t sent_bytes_ = 0;
  bool synced_ = false;
  /// That of the file's last block, if the NameNode has not been told.
  std::optional<std::uint64_t> unrecorded_length_;
  bool block_recorded_ = false;
  Packet next_;
  std::deque<Packet> kept_;  // Needed again if the pipeline fails before acknowledging them.
  std::vector<AlignedBuffer> spare_;
};

}  // namespace

std::unique_ptr<FlushingWriter> MakeReplicatedWriter(OpenFile& file,
                                                     std::optional<hadoop::LocatedBlock> partial) {
  return std::make_unique<ReplicatedWriter>(file, std::move(partial));
}

}  // namespace weft::client
