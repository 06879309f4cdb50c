#pragma once

#include <cstdint>
#include <string>

#include "namenode/fsck/output.h"
#include "namenode/namespace/settings.h"

namespace weft::namenode::fsck {

struct BlockTally {
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;

  void Add(const BlockTally& more) {
    blocks += more.blocks;
    bytes += more.bytes;
  }
};

/// Of the replicated files, or of the striped ones.
struct Totals {
  std::uint64_t files = 0;
  BlockTally checked;
  /// Those that were passed over.
  std::uint64_t open_files = 0;
  BlockTally open;

  std::uint64_t corrupt_files = 0;
  BlockTally missing;
  BlockTally corrupt;

  // Blocks.
  std::uint64_t below_minimum = 0;
  std::uint64_t at_minimum = 0;
  std::uint64_t over_replicated = 0;
  std::uint64_t under_replicated = 0;
  std::uint64_t badly_placed = 0;
  std::uint64_t queued = 0;

  // Replicas.
  std::uint64_t replicas = 0;
  std::uint64_t expected_replicas = 0;
  std::uint64_t missing_replicas = 0;
  std::uint64_t decommissioned = 0;
  std::uint64_t decommissioning = 0;
  std::uint64_t entering_maintenance = 0;
  std::uint64_t in_maintenance = 0;
};

void PrintTotals(Output& out, const Totals& totals, bool striped, const Settings& settings);

}  // namespace weft::namenode::fsck
