#include <algorithm>
#include <array>

#include "client/write/block_writer.h"
#include "client/write/group_streams.h"
#include "ec/codec.h"
#include "ec/geometry.h"

namespace weft::client {
namespace {

class StripedWriter final : public BlockWriter {
 public:
  StripedWriter(OpenFile& file, const EcPolicy& policy, ec::Coder encoder)
      : file_(file),
        policy_(policy),
        encoder_(std::move(encoder)),
        slice_bytes_(
            std::min<std::size_t>(PacketBytes(file.settings().checksum), policy.cell_bytes)),
        group_bytes_(std::max<std::uint64_t>(file.block_bytes() / policy.cell_bytes, 1) *
                     policy.stripe_bytes()) {}

  std::size_t unit_bytes() const override { return policy_.stripe_bytes(); }

  MutableBytes NextUnit() override { return stripe_.Fit(unit_bytes()); }

  Result<void> Write(ByteView stripe) override {
    if (!group_) RETURN_IF_ERROR(group_.emplace(file_, policy_).Open(stripe.size()));
    const std::size_t height = CellBytes(stripe, 0);
    if (stripe.size() < unit_bytes()) PadCells(stripe, height);
    for (std::size_t offset = 0; offset < height; offset += slice_bytes_) {
      SendSlice(stripe, offset, std::min(slice_bytes_, height - offset));
    }
    RETURN_IF_ERROR(group_->EndStripe(stripe.size()));
    return group_->length() == group_bytes_ ? EndBlock() : Result<void>();
  }

  Result<void> EndBlock() override {
    if (group_) RETURN_IF_ERROR(group_->Close());
    group_.reset();
    return {};
  }

 private:
  std::size_t CellBytes(ByteView stripe, int index) const {
    return ec::InternalBlockBytes(policy_, stripe.size(), index);
  }

  /// Short cells are encoded as if zeros made them as long as the first, but are not stored so.
  void PadCells(ByteView stripe, std::size_t height) {
    INVARIANT(stripe.data() == stripe_.data(), "a short stripe is in the caller's memory");
    for (int i = 0; i < policy_.data_units; ++i) {
      const MutableBytes cell =
          stripe_.bytes().subspan(std::size_t{policy_.cell_bytes} * i, height);
      std::ranges::fill(cell.subspan(CellBytes(stripe, i)), 0);
    }
  }

  /// One packet of every cell at a time, so that all is checksummed and sent while in the cache.
  void SendSlice(ByteView stripe, std::size_t offset, std::size_t length) {
    const int k = policy_.data_units;
    const MutableBytes parity_memory = parity_.Fit(policy_.parity_units * slice_bytes_);
    std::array<const std::uint8_t*, ec::kMaxWidth> units{};
    std::array<std::uint8_t*, ec::kMaxWidth> parity{};
    for (int i = 0; i < k; ++i)
      units[i] = stripe.data() + (std::size_t{policy_.cell_bytes} * i) + offset;
    for (int i = 0; i < policy_.parity_units; ++i) {
      units[k + i] = parity[i] = &parity_memory[i * slice_bytes_];
    }
    encoder_.Apply(std::span(units).first(k), std::span(parity).first(policy_.parity_units),
                   length);
    for (int i = 0; i < policy_.width(); ++i) {
      const std::size_t stored = CellBytes(stripe, i);
      if (stored > offset) group_->Send(i, {units[i], std::min(length, stored - offset)});
    }
  }

  OpenFile& file_;
  const EcPolicy policy_;
  const ec::Coder encoder_;
  const std::size_t slice_bytes_;
  const std::uint64_t group_bytes_;
  AlignedBuffer stripe_;
  AlignedBuffer parity_;
  std::optional<GroupStreams> group_;
};

}  // namespace

Result<std::unique_ptr<BlockWriter>> MakeStripedWriter(OpenFile& file, const EcPolicy& policy) {
  ASSIGN_OR_RETURN(ec::Coder encoder, ec::Coder::ForEncoding(policy));
  if (const std::uint32_t chunk = file.settings().checksum.chunk_bytes;
      policy.cell_bytes % chunk != 0) {
    return Fail(Code::kInvalidArgument,
                "dfs.bytes-per-checksum, {}, does not divide the cells of {}", chunk,
                ec::PolicyName(policy));
  }
  return std::make_unique<StripedWriter>(file, policy, std::move(encoder));
}

}  // namespace weft::client
