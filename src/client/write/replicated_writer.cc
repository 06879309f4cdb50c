#include <algorithm>
#include <deque>

#include "client/write/block_writer.h"
#include "common/copy.h"

namespace weft::client {
namespace {

constexpr std::size_t kMaxKeptPackets = 32;

class ReplicatedWriter final : public BlockWriter {
 public:
  explicit ReplicatedWriter(OpenFile& file) : file_(file) {}

  std::size_t unit_bytes() const override { return PacketBytes(file_.settings().checksum); }

  MutableBytes NextUnit() override { return next_.Fit(unit_bytes()); }

  Result<void> Write(ByteView unit) override {
    if (unit.data() != NextUnit().data()) CopyTo(unit, next_.bytes());
    kept_.push_back({.memory = std::exchange(next_, {})});
    // A block need not be a whole number of packets.
    for (ByteView rest(kept_.back().memory.data(), unit.size()); !rest.empty();) {
      if (!pipeline_) RETURN_IF_ERROR(BeginBlock());
      const ByteView packet = rest.first(std::min(rest.size(), file_.block_bytes() - sent_bytes_));
      rest = rest.subspan(packet.size());
      kept_.back().packet = packet;
      kept_.back().end = sent_bytes_ += packet.size();
      pipeline_->Send(packet);
      RETURN_IF_ERROR(Await(kMaxKeptPackets));
      if (sent_bytes_ == file_.block_bytes()) RETURN_IF_ERROR(EndBlock());
    }
    ReleaseAcknowledged();
    return {};
  }

  Result<void> EndBlock() override {
    if (!pipeline_) return {};
    RETURN_IF_ERROR(Await(0));
    pipeline_->SendLast();
    pipeline_->Await();
    if (pipeline_->failure())
      RETURN_IF_ERROR(Recover(hadoop::OpWriteBlock::PIPELINE_CLOSE_RECOVERY));
    file_.FinishBlock(BlockOfLength(sent_bytes_));
    pipeline_.reset();
    sent_bytes_ = 0;
    for (KeptPacket& kept : kept_) kept.end = 0;
    return {};
  }

 private:
  /// Needed again if the pipeline fails before acknowledging it.
  struct KeptPacket {
    AlignedBuffer memory;
    ByteView packet{};
    std::uint64_t end = 0;  // In the current block; 0 if it belongs to an earlier one.
  };

  void ReleaseAcknowledged() {
    const std::uint64_t acked = pipeline_ ? pipeline_->acked_bytes() : 0;
    for (; !kept_.empty() && kept_.front().end <= acked; kept_.pop_front()) {
      spare_.push_back(std::move(kept_.front().memory));
    }
    if (spare_.empty()) return;
    next_ = std::move(spare_.back());
    spare_.pop_back();
  }

  Result<void> BeginBlock() {
    for (int retries = 0;; ++retries) {
      ASSIGN_OR_RETURN(const hadoop::LocatedBlock block, file_.AddBlock());
      setup_ = file_.SetupFor(block.b(), block.block_token(), {});
      for (int i = 0; i < block.locs_size(); ++i) setup_.targets.push_back(Target::At(block, i));
      RETURN_IF_ERROR(Connect());
      const std::optional<PipelineFailure> failure = pipeline_->failure();
      if (!failure) return {};
      file_.Exclude(setup_.targets[failure->culprit].node, failure->error);
      RETURN_IF_ERROR(file_.AbandonBlock(block.b()));
      if (retries == file_.settings().block_write_retries) {
        return failure->error.While(fmt::format("{} tries at a new block failed", retries + 1));
      }
    }
  }

  /// Whether the DataNodes agreed is for the new pipeline to say.
  Result<void> Connect() {
    ASSIGN_OR_RETURN(Pipelines opened, file_.OpenPipelines({&setup_, 1}));
    pipeline_ = std::move(opened.front());
    pipeline_->Await();
    return {};
  }

  Result<void> Await(std::size_t max_unacked) {
    for (pipeline_->Await(max_unacked); pipeline_->failure(); pipeline_->Await(max_unacked)) {
      RETURN_IF_ERROR(Recover(hadoop::OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY));
      for (const KeptPacket& kept : kept_) {
        if (kept.end > setup_.acked_bytes) pipeline_->Send(kept.packet);
      }
    }
    return {};
  }

  /// Drops failed nodes until the rest have taken a new generation stamp.
  Result<void> Recover(PipelineSetup::Stage stage) {
    setup_.stage = stage;
    setup_.acked_bytes = pipeline_->acked_bytes();
    setup_.sent_bytes = sent_bytes_;
    const hadoop::ExtendedBlock acked = BlockOfLength(setup_.acked_bytes);
    while (const auto failure = pipeline_->failure()) {
      file_.Exclude(setup_.targets[failure->culprit].node, failure->error);
      setup_.targets.erase(setup_.targets.begin() + static_cast<std::ptrdiff_t>(failure->culprit));
      if (setup_.targets.empty()) {
        return failure->error.While(fmt::format("every DataNode of {} failed", BlockName(acked)));
      }
      ASSIGN_OR_RETURN(const hadoop::LocatedBlock issued, file_.IssueStamp(acked));
      setup_.new_stamp = issued.b().generation_stamp();
      setup_.token = issued.block_token();
      RETURN_IF_ERROR(Connect());
    }
    std::vector<const Target*> survivors;
    survivors.reserve(setup_.targets.size());
    for (const Target& target : setup_.targets) survivors.push_back(&target);
    setup_.block.set_generation_stamp(setup_.new_stamp);
    return file_.UpdatePipeline(acked, setup_.new_stamp, survivors);
  }

  hadoop::ExtendedBlock BlockOfLength(std::uint64_t length) const {
    hadoop::ExtendedBlock block = setup_.block;
    block.set_num_bytes(length);
    return block;
  }

  OpenFile& file_;
  PipelineSetup setup_;
  std::unique_ptr<Pipeline> pipeline_;  // Null between blocks.
  std::uint64_t sent_bytes_ = 0;
  AlignedBuffer next_;
  std::deque<KeptPacket> kept_;
  std::vector<AlignedBuffer> spare_;
};

}  // namespace

std::unique_ptr<BlockWriter> MakeReplicatedWriter(OpenFile& file) {
  return std::make_unique<ReplicatedWriter>(file);
}

}  // namespace weft::client
