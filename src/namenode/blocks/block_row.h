#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/ids.h"
#include "common/result.h"
#include "weft/ec_policy.h"

// What the block manager needs to know of the namespace.
namespace weft::namenode {

/// A disk that a writer was sent to. Blank where a group has no writer for an index.
struct BlockTarget {
  std::string node_uuid;
  std::string disk_id;

  bool blank() const { return node_uuid.empty(); }
  bool operator==(const BlockTarget&) const = default;
};

/// Replicas, or one internal block for each unit of a policy.
struct BlockLayout {
  int replication = 1;  ///< Unused with a policy.
  std::optional<EcPolicy> policy;
};

enum class BlockState : std::uint8_t {
  kUnderConstruction,
  kComplete,  ///< The writer has named its length, and enough DataNodes have reported it.
};

/// The CRC32C of each internal block's content, by index; that of a replicated block is at 0.
using BlockCrcs = std::map<int, std::uint32_t>;

/// A replicated block or a block group.
struct BlockRow {
  BlockId id;
  GenerationStamp stamp;
  std::uint64_t length = 0;  ///< The user's bytes, without parity.
  BlockLayout layout;
  BlockState state = BlockState::kUnderConstruction;
  /// In pipeline order, or by index for a group. Unused once the block is complete.
  std::vector<BlockTarget> targets;
  BlockCrcs crcs;
};

/// CRCs that a complete group's row should have, if it still has this stamp and length.
struct LearntCrcs {
  BlockId id;
  GenerationStamp stamp;
  std::uint64_t length = 0;
  BlockCrcs crcs;
  /// Its parity was computed from data that matched the row's CRCs, and so replaces the row's.
  bool recomputed = false;
};

/// The highest of each kind; every lower one has been issued too, or never will be.
struct IssuedIds {
  BlockId last_block{0};
  std::optional<BlockId> last_group;
  GenerationStamp last_stamp;
  /// But for the stamps in (after, through]: a restore skipped them, and the namespace that it
  /// replaced may have issued them.
  GenerationStamp lost_after_stamp;
  GenerationStamp lost_through_stamp;
};

struct OpenBlocks {
  std::vector<BlockRow> rows;
  /// Where to go on; absent at the end.
  std::optional<InodeId> next;
};

/// The namespace's committed state, never its planned edits. An edit must show here before any
/// client learns of it, and a new row no later than its id. Called from many threads; must not
/// call the block manager or wait for a thread that does.
class BlockCatalog {
 public:
  virtual ~BlockCatalog() = default;

  /// By block or group id. "No row" has replicas deleted, so a failed read must be an error.
  virtual Result<std::optional<BlockRow>> FindBlock(BlockId id) const = 0;
  /// Up to `limit` rows with ids above `after`, in rising signed order; fewer only at the end.
  /// For background walks: it leaves caches alone.
  virtual Result<std::vector<BlockRow>> ScanBlocks(std::optional<BlockId> after,
                                                   std::size_t limit) const = 0;
  /// The blocks that are not complete, of up to `limit` open files. It may fail because one of them
  /// changed meanwhile.
  virtual Result<OpenBlocks> ScanOpenBlocks(std::optional<InodeId> from,
                                            std::size_t limit) const = 0;
  /// When the block's file was last read or changed, in milliseconds since 1970; the latest time
  /// there is while it is open. Only a hint: a file that is being renamed may count as never used.
  virtual Result<std::int64_t> LastUseOf(BlockId id) const = 0;
  /// The storage policy of the block's file, own or inherited; 0 if it has none. Only a hint, as
  /// above.
  virtual Result<std::uint32_t> StoragePolicyOf(BlockId /*id*/) const { return 0; }
  /// Includes the stamps that updateBlockForPipeline handed out.
  virtual IssuedIds Issued() const = 0;
  /// Whether rolling an upgrade back could bring the block back. Ask after finding no row.
  virtual Result<bool> IsKeptForRollback(BlockId /*id*/) const { return false; }
};

}  // namespace weft::namenode
