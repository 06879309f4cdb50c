#include "datanode/transfer/block_receiver.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "datanode/transfer/batch_scheduling.h"
#include "ec/checksum.h"

namespace weft::datanode {
namespace {

// In the ack for a packet whose header could not be read.
constexpr std::int64_t kUnknownSeqno = -2;

// Bounds the checksums of one step, however small the chunks.
constexpr std::size_t kTranslatedStepBytes = 64 * kKiB;

// Stores verified bytes under checksums of the replica's own type and chunk size.
Result<void> AppendTranslated(ReplicaWriter& replica, std::uint64_t offset, ByteView data) {
  const ec::ChecksumSpec spec = replica.checksum();
  std::vector<std::uint8_t> sums;
  for (std::uint64_t at = std::max(offset, replica.length()); at < offset + data.size();) {
    const std::uint64_t stop =
        RoundUp(at % spec.chunk_bytes == 0 ? at + kTranslatedStepBytes : at, spec.chunk_bytes);
    const ByteView step = data.subspan(at - offset, std::min(stop, offset + data.size()) - at);
    sums.resize(spec.SumsBytes(step.size()));
    ec::ComputeChecksums(spec, step, sums);
    RETURN_IF_ERROR(replica.Append(at, step, sums));
    at += step.size();
  }
  return {};
}

class BlockReceiver {
 public:
  BlockReceiver(Inlet& upstream, ReplicaWriter& replica, Pipeline& pipeline, BufferBudget& budget,
                const Reception& reception)
      : upstream_(upstream),
        replica_(replica),
        pipeline_(pipeline),
        budget_(budget),
        spec_(reception.checksum),
        stays_open_(reception.stays_open),
        sums_optional_(reception.sums_optional),
        on_packet_(reception.on_packet),
        bytes_written_(reception.bytes_written) {}

  Result<Received> Run() {
    while (true) {
      RETURN_IF_ERROR(pipeline_.AwaitPacket());
      const Result<std::optional<wire::PacketHeader>> next = upstream_.NextHeader();
      if (!next) return Refuse(kUnknownSeqno, next.error());
      const std::optional<wire::PacketHeader>& header = *next;
      if (!header) return Conclude(Received::kUntilHandover);
      RETURN_IF_ERROR(Take(*header));
      if (header->last) return Conclude(Received::kAll);
      if (on_packet_) on_packet_(header->data_bytes);
      if (!budget_.plentiful()) DropBuffer();
    }
  }

 private:
  Result<Received> Conclude(Received outcome) {
    RETURN_IF_ERROR(pipeline_.Settle());
    return outcome;
  }

  // Every node verifies before it forwards, so the first to see a corrupt packet is the one whose
  // link or memory is at fault, and none stores it.
  Result<void> Take(const wire::PacketHeader& header) {
    if (const Result<void> got = ReceiveBody(header); !got) {
      return Refuse(header.seqno, got.error());
    }
    RETURN_IF_ERROR(pipeline_.Forward(header, sums_, data_));
    if (!data_.empty()) RETURN_IF_ERROR(RejectIfFailed(header, Store(header)));
    if (bytes_written_) bytes_written_->Add(data_.size());
    // The mirror has the packet already, so its sync overlaps this one.
    if (header.last) {
      RETURN_IF_ERROR(pipeline_.Settle());
      RETURN_IF_ERROR(RejectIfFailed(header, End()));
    } else if (header.sync) {
      RETURN_IF_ERROR(pipeline_.Flush());
      RETURN_IF_ERROR(RejectIfFailed(header, replica_.Sync()));
    }
    pipeline_.Accept(header);
    return {};
  }

  bool OmitsSums(const wire::PacketHeader& header) const {
    return sums_optional_ && header.checksum_bytes == 0;
  }

  Result<void> Store(const wire::PacketHeader& header) {
    if (spec_ == replica_.checksum() && !OmitsSums(header)) {
      return replica_.Append(header.offset, data_, sums_);
    }
    return AppendTranslated(replica_, header.offset, data_);
  }

  Result<void> End() {
    if (stays_open_) return replica_.Reveal();
    RETURN_IF_ERROR(replica_.Finalize());
    return {};
  }

  Result<void> ReceiveBody(const wire::PacketHeader& header) {
    RETURN_IF_ERROR(CheckShape(header));
    if (header.data_bytes < kBulkPacketBytes) {
      batch_.reset();
    } else if (!batch_) {
      batch_.emplace();
    }
    RETURN_IF_ERROR(FitBuffer(std::size_t{header.data_bytes} + header.checksum_bytes));
    data_ = buffer_.bytes().first(header.data_bytes);
    sums_ = buffer_.bytes().subspan(header.data_bytes, header.checksum_bytes);
    RETURN_IF_ERROR(upstream_.Fill(sums_));
    RETURN_IF_ERROR(upstream_.Fill(data_));
    if (OmitsSums(header)) return {};
    return ec::VerifyChecksums(spec_, data_, sums_, header.offset);
  }

  Result<void> FitBuffer(std::size_t bytes) {
    if (bytes <= buffer_.size()) return {};
    DropBuffer();
    ASSIGN_OR_RETURN(share_, budget_.Take(bytes, pipeline_.nodes_downstream()));
    buffer_ = AlignedBuffer(bytes);
    return {};
  }

  void DropBuffer() {
    buffer_ = {};
    share_.reset();
  }

  Result<void> CheckShape(const wire::PacketHeader& header) const {
    if (!OmitsSums(header) && header.checksum_bytes != spec_.SumsBytes(header.data_bytes)) {
      return Fail(Code::kProtocol, "{} bytes of data need {} bytes of checksums, not {}",
                  header.data_bytes, spec_.SumsBytes(header.data_bytes), header.checksum_bytes);
    }
    const std::uint64_t stored = replica_.length();
    if (header.offset > stored) {
      return Fail(Code::kProtocol, "a packet at offset {} leaves a gap after the {} bytes stored",
                  header.offset, stored);
    }
    if (header.last && header.offset + header.data_bytes < stored) {
      return Fail(Code::kProtocol, "the last packet ends the block at {}, but {} bytes are stored",
                  header.offset + header.data_bytes, stored);
    }
    return {};
  }

  // A writer that has hung up needs no ack, and its successor should not wait for the mirror's.
  Error Refuse(std::int64_t seqno, const Error& error) {
    if (error.code() == Code::kUnreachable) return error.While("the writer left before the end");
    return pipeline_.Reject(seqno, error);
  }

  Result<void> RejectIfFailed(const wire::PacketHeader& header, const Result<void>& result) {
    if (result) return {};
    return pipeline_.Reject(header.seqno, result.error());
  }

  Inlet& upstream_;
  ReplicaWriter& replica_;
  Pipeline& pipeline_;
  BufferBudget& budget_;
  const ec::ChecksumSpec spec_;
  const bool stays_open_;
  const bool sums_optional_;
  const std::function<void(std::size_t)>& on_packet_;
  Counter* const bytes_written_;

  std::optional<BatchScheduling> batch_;
  BufferBudget::Share share_;
  AlignedBuffer buffer_;
  MutableBytes sums_;
  MutableBytes data_;
};

}  // namespace

Result<Received> ReceiveBlock(Inlet& upstream, ReplicaWriter& replica, Pipeline& pipeline,
                              BufferBudget& budget, const Reception& reception) {
  return BlockReceiver(upstream, replica, pipeline, budget, reception).Run();
}

}  // namespace weft::datanode
