#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "common/clock.h"
#include "namenode/blocks/block_row.h"

namespace weft::namenode {

/// One pass over some blocks, each of which is to come to the types of disk that its storage policy
/// asks for. Thread-safe.
class TieringPass {
 public:
  struct Terms {
    /// How often a block's move may fail and be tried again.
    std::uint32_t retries = 10;
    /// How long a block is awaited that cannot move for now.
    Duration patience = std::chrono::minutes(1);
  };

  struct Tally {
    std::uint64_t pending_blocks = 0;
    std::uint64_t moved_bytes = 0;
    std::uint64_t moved_pieces = 0;
    std::uint64_t stuck_blocks = 0;   ///< They had nowhere to go.
    std::uint64_t failed_blocks = 0;  ///< Their moves failed too often.
    std::string last_trouble;
    /// Blocks were dropped, since this NameNode changed its role.
    bool broken_off = false;
  };

  explicit TieringPass(Terms terms) : terms_(terms) {}

  const Terms& terms() const { return terms_; }
  Tally tally() const {
    const std::lock_guard lock(mutex_);
    return tally_;
  }
  template <typename Change>
  void Update(Change change) {
    const std::lock_guard lock(mutex_);
    change(tally_);
  }

  /// No further move begins for it.
  void Cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }

 private:
  const Terms terms_;
  std::atomic<bool> cancelled_ = false;
  mutable std::mutex mutex_;  // Guards tally_.
  Tally tally_;
};

/// Moves blocks between types of disk, as calls see it. Thread-safe; nothing here waits for a
/// DataNode.
class Tiering {
 public:
  /// Offer no further file's blocks while so many are in hand.
  static constexpr std::size_t kMaxBacklog = 20'000;

  virtual ~Tiering() = default;

  /// The block counts as pending until it matches its policy, is gone, or has been given up. One
  /// that is being written is passed over, as is one that already matches `policy_id`, its file's.
  virtual Result<void> Offer(const std::shared_ptr<TieringPass>& pass, const BlockRow& row,
                             std::uint32_t policy_id) = 0;
  /// The pending blocks of all passes.
  virtual std::size_t backlog() const = 0;
};

}  // namespace weft::namenode
