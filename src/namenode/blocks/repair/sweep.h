#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "namenode/blocks/parts.h"

namespace weft::namenode {

/// Names the blocks of nodes that have gone or are leaving as suspects, straight from their disks'
/// rows. It is only a short cut: in a large namespace a census takes minutes to come to them. For
/// one thread at a time.
class Sweep {
 public:
  explicit Sweep(BlockParts& parts) : parts_(parts) {}

  /// Does nothing if a census of `all_blocks` would be as quick.
  void Add(const RosterNode& node, std::uint64_t all_blocks);
  /// Does a slice of work; true if there may be more.
  Result<bool> Step();
  void Forget() { disks_.clear(); }

 private:
  struct Disk {
    std::uint64_t replicas = 0;
    std::optional<BlockId> after;
  };

  BlockParts& parts_;
  std::map<DiskNumber, Disk> disks_;
};

}  // namespace weft::namenode
