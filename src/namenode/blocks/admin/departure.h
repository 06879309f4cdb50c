#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "namenode/blocks/admin/blocks_to_leave.h"
#include "namenode/blocks/upkeep.h"

namespace weft::namenode {

/// Finds out, in slices, when one revision of a leaving node may be released: once a whole walk
/// over its blocks finds that none needs it. Between walks it watches those that did. For one
/// thread at a time, on the active NameNode.
class Departure {
 public:
  enum class Progress : std::uint8_t { kWaiting, kMore, kSafe };

  Departure(BlockParts& parts, Upkeep& upkeep, NodeRef node)
      : parts_(parts), upkeep_(upkeep), node_(std::move(node)) {}

  const RosterNode& node() const { return *node_; }

  Result<Progress> Step();
  /// What the last whole walk found, less what has been seen to become safe since.
  const std::optional<BlocksToLeave>& left() const { return left_; }

 private:
  // Open blocks come first: one that is closed meanwhile is then met on its disk.
  struct Walk {
    Instant began;
    bool past_open_blocks = false;
    std::optional<InodeId> next_open_file;
    std::size_t disk = 0;
    std::optional<BlockId> after;
    std::size_t needy = 0;
    std::size_t needy_and_open = 0;
    std::string example;
  };

  bool KnowsItsDisks() const;
  Result<Progress> StepWalk();
  /// The next slice of the blocks that the node has to do with. Absent at the end.
  Result<std::optional<std::vector<BlockId>>> NextBlocks(Walk& walk) const;
  Result<Progress> EndWalk();
  Result<Progress> StepWatch();
  /// Why the block needs the node, if it does.
  Result<std::optional<std::string_view>> NeedOf(BlockId id) const;
  bool IsTargetOf(const BlockRow& row) const;
  void Explain(const std::string& obstacle);

  BlockParts& parts_;
  Upkeep& upkeep_;
  const NodeRef node_;
  std::optional<Walk> walk_;
  std::optional<BlocksToLeave> left_;
  std::deque<BlockId> watched_;
  Instant next_walk_;
  Duration rest_{};
  std::string explained_;
};

}  // namespace weft::namenode
