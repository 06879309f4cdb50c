#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/clock.h"
#include "namenode/blocks/block_row.h"

// The length at which a block without a writer is closed, from what its DataNodes say. No I/O.
namespace weft::namenode {

/// How long a silent DataNode is waited for while it may hold more than those that have answered.
inline constexpr std::chrono::seconds kPatienceInDoubt{30};
/// How long, if those that have answered are known to have lost flushed bytes.
inline constexpr std::chrono::minutes kPatienceAfterLoss{20};

/// One attempt at recovering a block, as the journal has it.
struct RecoveryOrder {
  /// Its length is the most that the writer has told the NameNode of.
  BlockRow row;
  GenerationStamp stamp;
  /// What the block held before it was reopened. These bytes are never given up.
  std::uint64_t reopened_bytes = 0;
  /// The block is to be cut to the row's length.
  bool truncating = false;
  /// The replicas stay as they are, and copies under this id are cut.
  std::optional<BlockId> copy_id{};
};

/// What one DataNode has said of its replica.
struct Testimony {
  enum class Kind : std::uint8_t {
    kSilent,
    kDiskLost,
    kNoReplica,
    kRestarted,  ///< It may have lost what was flushed but not synced.
    kBeingWritten,
    kFinalized,
  };

  int index = 0;
  /// The row names the node, so each acknowledgement to the writer has passed through it.
  bool from_target = false;
  Kind kind = Kind::kSilent;
  GenerationStamp stamp{};
  std::uint64_t length = 0;

  bool silent() const { return kind == Kind::kSilent; }
  bool has_replica() const { return kind >= Kind::kRestarted; }
};

struct Ruling {
  /// Zero drops the block.
  std::uint64_t length = 0;
  /// The positions of the testimonies whose replicas are settled at that length. If there are none,
  /// the block is closed as a missing one.
  std::vector<std::size_t> keepers{};
};

/// Nothing while a silent DataNode or a lost disk must be waited for, as it has been for `waited`.
std::optional<Ruling> RuleOnReplicas(const RecoveryOrder& order,
                                     std::span<const Testimony> testimonies, Duration waited);
/// The same for a block group. Every index must be within the policy's width.
std::optional<Ruling> RuleOnGroup(const RecoveryOrder& order,
                                  std::span<const Testimony> testimonies, Duration waited);

}  // namespace weft::namenode
