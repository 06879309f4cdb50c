#include "ec/geometry.h"

#include <algorithm>

#include "common/bytes.h"

namespace weft::ec {

std::uint64_t InternalBlockBytes(const EcPolicy& policy, std::uint64_t group_bytes, int index) {
  const std::uint64_t cell = policy.cell_bytes;
  const std::uint64_t last_stripe = group_bytes % policy.stripe_bytes();
  // Parity is as long as the first data block.
  const std::uint64_t before = index < policy.data_units ? index * cell : 0;
  const std::uint64_t last_cell = std::clamp(last_stripe, before, before + cell) - before;
  return (group_bytes / policy.stripe_bytes() * cell) + last_cell;
}

int NonEmptyDataBlocks(const EcPolicy& policy, std::uint64_t group_bytes) {
  return static_cast<int>(CeilDiv(std::min(group_bytes, policy.stripe_bytes()), policy.cell_bytes));
}

std::uint64_t StoredBytes(const EcPolicy& policy, std::uint64_t group_bytes) {
  return group_bytes + (policy.parity_units * InternalBlockBytes(policy, group_bytes, 0));
}

std::vector<CellRange> CellsOf(const EcPolicy& policy, std::uint64_t group_offset,
                               std::uint64_t length) {
  std::vector<CellRange> cells;
  cells.reserve((length / policy.cell_bytes) + 2);
  for (const std::uint64_t end = group_offset + length; group_offset < end;) {
    const std::uint64_t cell = group_offset / policy.cell_bytes;
    const std::uint64_t within = group_offset % policy.cell_bytes;
    cells.push_back({.index = static_cast<int>(cell % policy.data_units),
                     .block_offset = (cell / policy.data_units * policy.cell_bytes) + within,
                     .group_offset = group_offset,
                     .length = std::min(policy.cell_bytes - within, end - group_offset)});
    group_offset += cells.back().length;
  }
  return cells;
}

}  // namespace weft::ec
