#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "namenode/blocks/holders.h"

namespace weft::namenode {

/// Complete blocks of one layout, by what live DataNodes hold of them.
struct BlockHealth {
  std::uint64_t missing = 0;
  std::uint64_t missing_with_one_replica = 0;
  std::uint64_t low_redundancy = 0;  ///< Not counting missing ones.
  std::uint64_t one_loss_from_missing = 0;
  std::uint64_t with_corrupt_replicas = 0;
  std::uint64_t on_too_few_racks = 0;
};

struct CensusCounts {
  std::uint64_t rows = 0;
  std::uint64_t complete = 0;
  /// Complete, and with enough replicas to offer to a reader.
  std::uint64_t readable = 0;
  BlockHealth replicated;
  BlockHealth striped;
};

/// One walk over all block rows, in slices. For one thread at a time.
class Census {
 public:
  Census(const BlockCatalog& catalog, const Holders& holders, int live_racks)
      : catalog_(catalog), holders_(holders), live_racks_(live_racks) {}

  /// Counts up to `rows` more; true once there are none left.
  Result<bool> Advance(std::size_t rows);

  const CensusCounts& counts() const { return counts_; }

 private:
  void Count(const BlockRow& row, std::span<const ReplicaHolder> holders);

  const BlockCatalog& catalog_;
  const Holders& holders_;
  const int live_racks_;
  std::optional<BlockId> after_;
  CensusCounts counts_;
};

}  // namespace weft::namenode
