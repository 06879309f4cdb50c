#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "namenode/blocks/repair/assessor.h"

namespace weft::namenode {

/// Complete blocks of one layout, by what live DataNodes hold of them.
struct BlockHealth {
  std::uint64_t missing = 0;
  std::uint64_t missing_with_one_replica = 0;
  std::uint64_t low_redundancy = 0;  ///< Not counting missing ones.
  std::uint64_t one_loss_from_missing = 0;
  std::uint64_t with_corrupt_replicas = 0;
  std::uint64_t on_too_few_racks = 0;
  std::uint64_t logical_bytes = 0;
  /// With all the replicas or parity that they should have.
  std::uint64_t raw_bytes = 0;
};

struct CensusCounts {
  /// Until then they cover only the lowest ids.
  bool finished = false;
  std::uint64_t rows = 0;
  BlockHealth replicated;
  BlockHealth striped;
};

/// One walk over all block rows and all replica rows side by side, in slices. It counts the blocks
/// and finds replicas that may be garbage. For one thread at a time.
class Census {
 public:
  /// Hears of each complete block.
  using Visitor = std::function<void(const BlockRow&, const Assessment&)>;

  Census(const BlockCatalog& catalog, const ReplicaTable& table, const Holders& holders,
         const Assessor& assessor, Visitor visitor)
      : catalog_(catalog),
        table_(table),
        holders_(holders),
        assessor_(assessor),
        visitor_(std::move(visitor)) {}

  /// Takes up to about `blocks` more; true once there are none left.
  Result<bool> Advance(std::size_t blocks);

  const CensusCounts& counts() const { return counts_; }
  /// The blocks, since the last call, that have a surplus, or replicas and no row.
  std::vector<BlockId> TakeSuspects() { return std::exchange(suspects_, {}); }

 private:
  Result<void> ReadRows(std::size_t limit);
  /// Takes the rows up to `through`, and `replicas`, which are all that there are up to it.
  /// `held_over` rows were read in an earlier slice.
  Result<void> Merge(BlockId through, std::span<const Replica> replicas, bool held_over);
  /// Whether replicas are lacking because the block was deleted or reopened after `row` was read.
  Result<bool> HasChanged(const BlockRow& row, std::span<const Replica> replicas) const;
  /// For replicas whose block the scan did not show.
  Result<void> CountUnlisted(BlockId id, std::span<const Replica> replicas);
  void Count(const BlockRow& row, std::span<const ReplicaHolder> holders);
  void PassOn(const BlockRow& row, const Assessment& assessment);

  const BlockCatalog& catalog_;
  const ReplicaTable& table_;
  const Holders& holders_;
  const Assessor& assessor_;
  const Visitor visitor_;
  // Rows are read ahead and kept: stepping again over a stretch of deleted ones would be slow.
  std::deque<BlockRow> rows_;
  bool rows_ended_ = false;
  std::optional<BlockId> after_;
  CensusCounts counts_;
  std::vector<BlockId> suspects_;
};

}  // namespace weft::namenode
