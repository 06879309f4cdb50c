#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>

#include "common/bytes.h"
#include "common/result.h"
#include "weft/config.h"

namespace weft::journalnode {

/// Each open journal takes two file descriptors.
inline constexpr std::size_t kMaxJournals = 256;
/// A journal keeps up to a third of this: the indexes of nine segments, and a batch's buffer.
inline constexpr std::size_t kBudgetPerJournalBytes = 16 * kMiB;

/// How a JournalNode shares out its memory budget. The rest is for the segment being read or
/// checked, for connections, and for what the allocator has not yet returned.
struct Memory {
  std::size_t journals = 0;
  /// For entries that wait for the disk.
  std::size_t append_bytes = 0;
  /// For entries on their way to followers.
  std::size_t answer_bytes = 0;

  static Result<Memory> From(const Config& config);
};

/// Counts the bytes that are held for one use. Thread-safe.
class Allowance {
 public:
  struct GiveBack {
    std::size_t bytes;
    void operator()(Allowance* allowance) const { allowance->held_bytes_ -= bytes; }
  };
  /// Counts until it is destroyed, which the Allowance must outlast.
  using Share = std::unique_ptr<Allowance, GiveBack>;

  /// `use` is a literal, for the refusal.
  Allowance(std::string_view use, std::size_t limit_bytes) : use_(use), limit_bytes_(limit_bytes) {}

  /// Fails if it would pass the limit, unless nothing is held: the largest entry must get through.
  /// No bytes are always granted.
  Result<Share> Take(std::size_t bytes);

 private:
  const std::string_view use_;
  const std::size_t limit_bytes_;
  std::atomic<std::size_t> held_bytes_ = 0;
};

}  // namespace weft::journalnode
