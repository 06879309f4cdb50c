#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "namenode/namespace/view.h"

namespace weft::namenode::fsck {

/// What a replica counts as. Each counts once.
enum class CopyState : std::uint8_t {
  kLive,
  kDecommissioning,
  kDecommissioned,
  kEnteringMaintenance,
  kInMaintenance,
  kExcess,
  kRedundant,  ///< Another copy of an internal block that is counted already.
  kCorrupt,
};

struct BlockCopy {
  hadoop::DatanodeInfo node;
  std::string disk_id;
  hadoop::StorageType disk_type = hadoop::DISK;
  int index = 0;
  CopyState state = CopyState::kLive;
  /// Why it is corrupt, as Hadoop names that.
  std::string_view reason{};
  bool stale_node = false;
  /// Its disk has not reported to this active NameNode yet.
  bool stale_disk = false;
};

/// Such as `DECOMMISSIONED`; nothing for a node in service.
std::optional<std::string_view> AdminStateName(const BlockCopy& copy, bool with_maintenance);

/// A block or group in the terms of Hadoop's report.
struct BlockHealth {
  static Result<BlockHealth> Of(const BlockManager& blocks, const BlockRow& row);

  int Count(CopyState state) const;
  /// Too few pieces are left to read it.
  bool lost() const { return pieces < needed; }
  /// It is lost, and damage is among the causes. Otherwise a lost block is missing.
  bool corrupt() const { return lost() && Count(CopyState::kCorrupt) > 0; }
  bool faulty() const { return lost() || pieces < expected || racks_lacking > 0; }

  /// On live DataNodes and those in maintenance; of a block under construction, its targets.
  std::vector<BlockCopy> copies;
  /// Distinct sound ones, whatever the admin state of their nodes.
  int pieces = 0;
  int needed = 0;
  int expected = 0;
  int racks_lacking = 0;
};

/// The file's complete blocks that are lost.
Result<std::vector<BlockRow>> LostBlocks(const View& view, const Inode& file);

/// A sentence that says why lost blocks may come back, if they may.
std::optional<std::string> DoubtAboutLosses(const View& view);

/// `blk_1073741825`.
inline std::string BlockNameOf(BlockId id) { return fmt::format("blk_{}", id.value()); }

}  // namespace weft::namenode::fsck
