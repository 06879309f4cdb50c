#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "namenode/blocks/block_row.h"

namespace weft::namenode {

/// The room that writers have been promised and that heartbeats do not show yet. Thread-safe.
class HeldRoom {
 public:
  explicit HeldRoom(const Clock& clock) : clock_(clock) {}

  /// Replaces what was held for the block.
  void Hold(const BlockRow& row, std::uint64_t block_bytes);
  void Release(BlockId row_id);
  void ReleaseOnNode(BlockId row_id, const std::string& node_uuid);
  /// Releases what writers have long left unused.
  void Expire();

  std::uint64_t On(const std::string& disk_id) const;

 private:
  struct Promise {
    std::vector<BlockTarget> targets;
    std::uint64_t bytes = 0;
    Instant expires;
  };

  /// Needs mutex_.
  void GiveBack(const BlockTarget& target, std::uint64_t bytes);

  const Clock& clock_;
  mutable std::mutex mutex_;  // Guards all below.
  std::unordered_map<BlockId, Promise> promises_;
  std::unordered_map<std::string, std::uint64_t> bytes_by_disk_;
};

}  // namespace weft::namenode
