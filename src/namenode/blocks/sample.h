#pragma once

#include <cstddef>
#include <cstdint>

#include "namenode/blocks/holders.h"

namespace weft::namenode {

/// Start-up is judged by about this many blocks, so that it takes no longer in a large namespace.
inline constexpr std::size_t kSampledBlocks = 4096;

struct BlockSample {
  /// False if it covers every block.
  bool partial = false;
  std::uint64_t rows = 0;
  std::uint64_t complete = 0;
  /// Complete, and with enough replicas to offer to a reader.
  std::uint64_t readable = 0;
};

/// Looks at every block of a small namespace, or at short runs spread evenly over the issued ids.
Result<BlockSample> SampleBlocks(const BlockCatalog& catalog, const ReplicaTable& table,
                                 const Holders& holders);

}  // namespace weft::namenode
