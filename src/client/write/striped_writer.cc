#include <algorithm>
#include <array>

#include "client/write/block_writer.h"
#include "client/write/group_streams.h"
#include "common/copy.h"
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
        slice_bytes_(PacketBytes(file.settings().checksum)),
        stripes_per_unit_(std::max<std::size_t>(slice_bytes_ / policy.cell_bytes, 1)),
        group_bytes_(std::max<std::uint64_t>(file.block_bytes() / policy.cell_bytes, 1) *
                     policy.stripe_bytes()) {}

  std::size_t unit_bytes() const override { return stripes_per_unit_ * policy_.stripe_bytes(); }

  Result<void> Write(ByteView bytes) override {
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), unit_bytes() - unit_filled_));
      bytes = bytes.subspan(part.size());
      if (part.size() == unit_bytes()) {
        RETURN_IF_ERROR(WriteUnit(part));
        continue;
      }
      CopyTo(part, unit_.Fit(unit_bytes()).subspan(unit_filled_));
      unit_filled_ += part.size();
      if (unit_filled_ == unit_bytes()) RETURN_IF_ERROR(WriteFilled());
    }
    return {};
  }

  Result<void> Finish() override {
    RETURN_IF_ERROR(WriteFilled());
    return EndGroup();
  }

 private:
  Result<void> WriteFilled() {
    return WriteUnit(unit_.bytes().first(std::exchange(unit_filled_, 0)));
  }

  Result<void> WriteUnit(ByteView unit) {
    while (!unit.empty()) {
      const std::uint64_t room = group_bytes_ - (group_ ? group_->length() : 0);
      const ByteView stripes = unit.first(std::min(unit.size(), room));
      RETURN_IF_ERROR(WriteStripes(stripes));
      unit = unit.subspan(stripes.size());
    }
    return {};
  }

  Result<void> EndGroup() {
    if (group_) RETURN_IF_ERROR(group_->Close());
    group_.reset();
    return {};
  }

  Result<void> WriteStripes(ByteView stripes) {
    if (!group_) RETURN_IF_ERROR(group_.emplace(file_, policy_).Open(stripes.size()));
    RETURN_IF_ERROR(group_->BeginStripe());
    const std::size_t height = ColumnBytes(stripes, 0);
    const std::uint8_t* columns = AsColumns(stripes);
    for (std::size_t offset = 0; offset < height; offset += slice_bytes_) {
      SendSlice(stripes, columns + offset, offset, std::min(slice_bytes_, height - offset));
    }
    RETURN_IF_ERROR(group_->EndStripe(stripes.size()));
    return group_->length() == group_bytes_ || group_->SawRestart() ? EndGroup() : Result<void>();
  }

  /// How much of these stripes goes to one internal block.
  std::size_t ColumnBytes(ByteView stripes, int index) const {
    return ec::InternalBlockBytes(policy_, stripes.size(), index);
  }

  std::size_t column_stride() const { return stripes_per_unit_ * policy_.cell_bytes; }

  /// Each data block's share in one piece, column_stride() apart. Short ones are encoded as if
  /// zeros made them as long as the first, but are not stored so.
  const std::uint8_t* AsColumns(ByteView stripes) {
    if (stripes_per_unit_ == 1 && stripes.size() == unit_bytes()) return stripes.data();
    MutableBytes columns = unit_.bytes();
    if (stripes_per_unit_ > 1) {
      columns = gathered_.Fit(unit_bytes());
      for (const ec::CellRange& cell : ec::CellsOf(policy_, 0, stripes.size())) {
        CopyTo(stripes.subspan(cell.group_offset, cell.length),
               columns.subspan((cell.index * column_stride()) + cell.block_offset));
      }
    } else {
      INVARIANT(stripes.data() == unit_.data(), "a short stripe is in the caller's memory");
    }
    for (int i = 0; i < policy_.data_units; ++i) {
      const MutableBytes column = columns.subspan(column_stride() * i, ColumnBytes(stripes, 0));
      std::ranges::fill(column.subspan(ColumnBytes(stripes, i)), 0);
    }
    return columns.data();
  }

  /// One packet of every column at a time, so that all is checksummed and sent while in the cache.
  void SendSlice(ByteView stripes, const std::uint8_t* first, std::size_t offset,
                 std::size_t length) {
    const int k = policy_.data_units;
    const MutableBytes parity_memory = parity_.Fit(policy_.parity_units * slice_bytes_);
    std::array<const std::uint8_t*, ec::kMaxWidth> units{};
    std::array<std::uint8_t*, ec::kMaxWidth> parity{};
    for (int i = 0; i < k; ++i) units[i] = first + (column_stride() * i);
    for (int i = 0; i < policy_.parity_units; ++i) {
      units[k + i] = parity[i] = &parity_memory[i * slice_bytes_];
    }
    encoder_.Apply(std::span(units).first(k), std::span(parity).first(policy_.parity_units),
                   length);
    for (int i = 0; i < policy_.width(); ++i) {
      const std::size_t stored = ColumnBytes(stripes, i);
      if (stored > offset) group_->Send(i, {units[i], std::min(length, stored - offset)});
    }
  }

  OpenFile& file_;
  const EcPolicy policy_;
  const ec::Coder encoder_;
  const std::size_t slice_bytes_;
  const std::size_t stripes_per_unit_;  // Several where cells are too small to make packets.
  const std::uint64_t group_bytes_;
  AlignedBuffer unit_;
  std::size_t unit_filled_ = 0;
  AlignedBuffer gathered_;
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
