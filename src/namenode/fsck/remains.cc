#include "namenode/fsck/remains.h"

#include <set>

#include "client/striping.h"

namespace weft::namenode::fsck {
namespace {

constexpr std::uint64_t kLargestRemain = kMiB;
constexpr std::uint64_t kSmallestRemain = 4 * kKiB;

class RemainsReader {
 public:
  RemainsReader(const std::shared_ptr<client::TransferContext>& context,
                const hadoop::LocatedBlock& block, const std::optional<EcPolicy>& policy,
                const KeepGoing& keep_going, const RemainsVisitor& visit)
      : context_(context), block_(block), policy_(policy), keep_going_(keep_going), visit_(visit) {}

  Result<void> ReadAll() {
    if (policy_) RETURN_IF_ERROR(client::CheckGroup(block_, *policy_));
    const std::uint64_t length = block_.b().num_bytes();
    const std::uint64_t cell = policy_ ? policy_->cell_bytes : length;
    for (std::uint64_t offset = 0; offset < length;) {
      const std::uint64_t size = std::min({kLargestRemain, cell - offset % cell, length - offset});
      RETURN_IF_ERROR(ReadPart(offset, size));
      offset += size;
    }
    return {};
  }

 private:
  /// Positions among the block's locations.
  using Culprits = std::set<int>;

  /// Whether the other holders can give the byte at `offset`. Within a cell that can only turn from
  /// false to true, where a shorter block of the last stripe ends.
  bool CanGive(std::uint64_t offset, const Culprits& culprits) const {
    if (!policy_) return std::ssize(culprits) < block_.locs_size();
    const ec::CellRange cell = ec::CellsOf(*policy_, offset, 1).front();
    std::set<int> known;
    for (int position = 0; position < block_.locs_size(); ++position) {
      if (!culprits.contains(position)) known.insert(client::IndexAt(block_, position));
    }
    for (int index = 0; index < policy_->data_units; ++index) {
      const std::uint64_t end = ec::InternalBlockBytes(*policy_, block_.b().num_bytes(), index);
      if (end <= cell.block_offset) known.insert(index);
    }
    return known.contains(cell.index) || std::ssize(known) >= policy_->data_units;
  }

  /// With a reader of its own, since one names each culprit only once.
  Result<void> Fetch(std::uint64_t offset, MutableBytes into, Culprits& culprits) const {
    const auto blame = [&](const hadoop::ExtendedBlock& piece, const hadoop::DatanodeInfo& node) {
      for (int position = 0; position < block_.locs_size(); ++position) {
        const int index = policy_ ? client::IndexAt(block_, position) : 0;
        if (block_.b().block_id() + index == piece.block_id() &&
            block_.locs(position).id().datanode_uuid() == node.id().datanode_uuid()) {
          culprits.insert(position);
        }
      }
    };
    const client::ReadOptions options{.on_corruption = blame};
    if (!policy_) return client::MakeReplicaReader(context_, block_, options)->Read(offset, into);
    ASSIGN_OR_RETURN(const auto reader,
                     client::MakeGroupReader(context_, block_, *policy_, options));
    return reader->Read(offset, into);
  }

  /// The range is within one cell.
  Result<void> ReadPart(std::uint64_t offset, std::uint64_t size) {
    RETURN_IF_ERROR(keep_going_());
    Culprits culprits;
    if (!CanGive(offset + size - 1, culprits)) return {};
    if (CanGive(offset, culprits)) {
      const MutableBytes bytes = buffer_.Fit(size);
      Result<void> fetched = Fetch(offset, bytes, culprits);
      if (fetched) return visit_(block_.offset() + offset, bytes);
      if (CanGive(offset, culprits)) return fetched;
    }
    if (size <= kSmallestRemain) return {};
    const std::uint64_t half = CeilDiv(size / 2, kSmallestRemain) * kSmallestRemain;
    RETURN_IF_ERROR(ReadPart(offset, half));
    return ReadPart(offset + half, size - half);
  }

  const std::shared_ptr<client::TransferContext>& context_;
  const hadoop::LocatedBlock& block_;
  const std::optional<EcPolicy>& policy_;
  const KeepGoing& keep_going_;
  const RemainsVisitor& visit_;
  AlignedBuffer buffer_;
};

}  // namespace

Result<void> ReadRemains(const std::shared_ptr<client::TransferContext>& context,
                         const hadoop::LocatedBlock& block, const std::optional<EcPolicy>& policy,
                         const KeepGoing& keep_going, const RemainsVisitor& visit) {
  return RemainsReader(context, block, policy, keep_going, visit).ReadAll();
}

}  // namespace weft::namenode::fsck
