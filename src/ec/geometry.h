#pragma once

#include <cstdint>
#include <vector>

#include "common/ids.h"
#include "ec/policy.h"

// Where a block group's bytes lie. Cell c of the group is in data block c mod k. Policies must be
// valid.
namespace weft::ec {

/// Group ids rise from here in steps of kMaxWidth.
inline constexpr BlockId kFirstGroupId{INT64_MIN};

/// True of a group and of its internal blocks.
constexpr bool IsStriped(BlockId id) { return id.value() < 0; }

/// An internal block's index in its group: data first, then parity.
constexpr int IndexInGroup(BlockId internal) {
  return static_cast<int>(static_cast<std::uint64_t>(internal.value()) % kMaxWidth);
}

constexpr BlockId GroupOf(BlockId internal) {
  return BlockId(internal.value() - IndexInGroup(internal));
}

constexpr BlockId InternalBlockId(BlockId group, int index) {
  return BlockId(group.value() + index);
}

/// The length of internal block `index` in a group that holds `group_bytes` of the user's.
std::uint64_t InternalBlockBytes(const EcPolicy& policy, std::uint64_t group_bytes, int index);

/// How many data blocks hold any bytes; the others are never created.
int NonEmptyDataBlocks(const EcPolicy& policy, std::uint64_t group_bytes);

/// The length of all internal blocks together, parity included.
std::uint64_t StoredBytes(const EcPolicy& policy, std::uint64_t group_bytes);

/// A cell, or the part of one that a range covers.
struct CellRange {
  int index = 0;                   ///< Of the data block.
  std::uint64_t block_offset = 0;  ///< Within that block.
  std::uint64_t group_offset = 0;
  std::uint64_t length = 0;

  bool operator==(const CellRange&) const = default;
};

/// The cells under `length` bytes from `group_offset`, in file order.
std::vector<CellRange> CellsOf(const EcPolicy& policy, std::uint64_t group_offset,
                               std::uint64_t length);

}  // namespace weft::ec
