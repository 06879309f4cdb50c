#include "namenode/blocks/sample.h"

#include <algorithm>

#include "ec/geometry.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kSampleRunBlocks = 32;
constexpr std::int64_t kSampleRuns = kSampledBlocks / kSampleRunBlocks;
constexpr std::size_t kSampleScanReplicas = 512;

std::optional<BlockId> IdBefore(BlockId id) {
  if (id == BlockId(INT64_MIN)) return std::nullopt;
  return BlockId(id.value() - 1);
}

class Sampler {
 public:
  Sampler(const BlockCatalog& catalog, const ReplicaTable& table, const Holders& holders)
      : catalog_(catalog), table_(table), holders_(holders) {}

  Result<BlockSample> Take() {
    ASSIGN_OR_RETURN(const auto first, catalog_.ScanBlocks(std::nullopt, kSampledBlocks));
    sample_.partial = first.size() == kSampledBlocks;
    RETURN_IF_ERROR(sample_.partial ? AddRuns(first.front().id) : Add(first));
    return sample_;
  }

 private:
  Result<void> AddRuns(BlockId lowest) {
    const IssuedIds issued = catalog_.Issued();
    ASSIGN_OR_RETURN(const auto replicated, catalog_.ScanBlocks(BlockId(-1), 1));
    const std::int64_t groups =
        ec::IsStriped(lowest)
            ? ((issued.last_group.value_or(lowest).value() - lowest.value()) / ec::kMaxWidth) + 1
            : 0;
    const std::int64_t first_block = replicated.empty() ? 0 : replicated.front().id.value();
    const std::int64_t blocks = replicated.empty() ? 0 : issued.last_block.value() - first_block;
    const std::int64_t stride = std::max<std::int64_t>((groups + blocks) / kSampleRuns, 1);
    for (std::int64_t run = 0; run < kSampleRuns; ++run) {
      const std::int64_t place = run * stride;
      RETURN_IF_ERROR(AddRun(BlockId(place < groups ? lowest.value() + (place * ec::kMaxWidth)
                                                    : first_block + (place - groups))));
    }
    if (sample_.rows >= kSampledBlocks / 2) return {};
    // The ids are bunched, as after a restore, which skips many. The oldest blocks fill it up.
    ASSIGN_OR_RETURN(const auto oldest, catalog_.ScanBlocks(std::nullopt, kSampledBlocks / 2));
    return Add(std::span(oldest).subspan(std::min(oldest.size(), kSampleRunBlocks)));
  }

  // Runs never overlap, however sparse the ids.
  Result<void> AddRun(BlockId first) {
    if (ended_) return {};
    reached_ = std::max(reached_, IdBefore(first));
    ASSIGN_OR_RETURN(const auto rows, catalog_.ScanBlocks(reached_, kSampleRunBlocks));
    ended_ = rows.size() < kSampleRunBlocks;
    if (!rows.empty()) reached_ = rows.back().id;
    return Add(rows);
  }

  Result<void> Add(std::span<const BlockRow> rows) {
    while (!rows.empty()) {
      // One scan serves many rows, unless garbage lies between them.
      ASSIGN_OR_RETURN(const auto replicas,
                       table_.OfBlocks(IdBefore(rows.front().id), LastReplicaIdOf(rows.back().id),
                                       kSampleScanReplicas));
      const BlockId through =
          replicas.size() < kSampleScanReplicas ? rows.back().id : replicas.back().id;
      for (; !rows.empty() && rows.front().id <= through; rows = rows.subspan(1)) {
        Count(rows.front(), replicas);
      }
    }
    return {};
  }

  void Count(const BlockRow& row, std::span<const Replica> sorted) {
    ++sample_.rows;
    if (row.state != BlockState::kComplete) return;
    ++sample_.complete;
    const auto own = std::ranges::equal_range(sorted, row.id, {},
                                              [](const Replica& each) { return RowIdOf(each.id); });
    if (CountOfferedPieces(row, holders_.Join(own)) >= PiecesToRead(row)) ++sample_.readable;
  }

  const BlockCatalog& catalog_;
  const ReplicaTable& table_;
  const Holders& holders_;
  BlockSample sample_;
  std::optional<BlockId> reached_;
  bool ended_ = false;
};

}  // namespace

Result<BlockSample> SampleBlocks(const BlockCatalog& catalog, const ReplicaTable& table,
                                 const Holders& holders) {
  return Sampler(catalog, table, holders).Take();
}

}  // namespace weft::namenode
