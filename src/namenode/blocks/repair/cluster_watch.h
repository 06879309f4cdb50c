#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "namenode/blocks/parts.h"

namespace weft::namenode {

/// Notices whatever happens to DataNodes that could change what blocks need, or make a repair
/// possible. It also fails the tasks of nodes that have fallen silent. For one thread at a time.
class ClusterWatch {
 public:
  explicit ClusterWatch(BlockParts& parts) : parts_(parts) {}

  /// Since the last call. Cheap enough for every slice: it looks less often at more nodes.
  bool SeesChange();
  /// The nodes that the last look found changed, and that take no writes.
  const std::vector<NodeRef>& ailing() const { return ailing_; }
  /// The next call looks, however soon it comes.
  void LookAgain() { next_look_ = Instant::min(); }

  /// It will be a change when the node has room for this much.
  void AwaitRoom(const RosterNode& node, std::uint64_t bytes);

 private:
  bool HasRoomAppeared();

  BlockParts& parts_;
  Instant next_look_ = Instant::min();
  std::vector<std::size_t> fingerprints_;  // Of each node, sorted.
  std::vector<NodeRef> ailing_;
  std::map<std::string, std::uint64_t> awaited_room_;  // By uuid.
};

}  // namespace weft::namenode
