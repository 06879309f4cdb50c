#pragma once

#include <cstdint>
#include <optional>

#include "common/ids.h"
#include "namenode/blocks/block_row.h"

// A replica as a DataNode reported it, and what it is worth against a block's row.
namespace weft::namenode {

/// Stands for one disk of one DataNode, in this NameNode only.
using DiskNumber = Id<struct DiskNumberTag, std::uint32_t>;

struct Replica {
  BlockId id;  ///< An internal block's own, not its group's.
  DiskNumber disk;
  GenerationStamp stamp;
  std::uint64_t length = 0;
  bool finalized = false;
  std::optional<std::uint32_t> crc;
  /// A reader found a checksum error in it.
  bool accused = false;
  /// Its DataNode has confirmed that, or found the error itself. It is then accused too.
  bool damaged = false;

  bool operator==(const Replica&) const = default;
};

struct ReplicaChange {
  Replica replica;
  bool deleted = false;
};

enum class ReplicaVerdict : std::uint8_t {
  kGood,
  kAccused,     ///< Good, but that it is accused or damaged.
  kUnfinished,  ///< Not finalized, or at a stamp that the row has yet to take.
  kStale,       ///< It missed a change of stamp.
  kMismatched,  ///< Its index, length or CRC is not the row's.
  kEmpty,       ///< An internal block that holds nothing, and rightly so.
};

/// Takes `row.length` as final.
ReplicaVerdict JudgeReplica(const BlockRow& row, const Replica& replica);

/// The id of the row that a replica belongs to.
BlockId RowIdOf(BlockId replica);

/// The highest id that a replica of this row can have.
BlockId LastReplicaIdOf(BlockId row_id);

/// The index in its group, or 0 for a replicated block.
int ReplicaIndexOf(BlockId replica);

/// The bytes that belong at `index`.
std::uint64_t BytesAtIndex(const BlockRow& row, int index);

/// How many replicas, or distinct internal blocks, make a block readable.
int PiecesToRead(const BlockRow& row);
/// How many it has when none is lost.
int PiecesWhenWhole(const BlockRow& row);
/// How many it needs to become complete.
int PiecesToComplete(const BlockRow& row, int min_replication);

/// Whether two readings of a block's row describe the same bytes in the same state.
bool SameContent(const BlockRow& before, const BlockRow& after);

/// Whether the replica's id and stamp are both among those issued.
bool WasIssued(const IssuedIds& issued, const Replica& replica);

}  // namespace weft::namenode
