#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "namenode/blocks/parts.h"

namespace weft::namenode {

/// Gathers tasks' outcomes for the thread that gave them out. Thread-safe.
class Outcomes {
 public:
  using Ticket = std::uint64_t;

  /// `wake` is called after each arrival, under any lock.
  explicit Outcomes(std::function<void()> wake) : wake_(std::move(wake)) {}

  TaskDone Expect(Ticket ticket);
  std::vector<std::pair<Ticket, Result<proto::TaskResult>>> Take();

 private:
  const std::function<void()> wake_;
  std::mutex mutex_;  // Guards arrived_.
  std::vector<std::pair<Ticket, Result<proto::TaskResult>>> arrived_;
};

/// Keeps what tasks have found out about blocks. For one thread at a time.
class Findings {
 public:
  explicit Findings(BlockParts& parts) : parts_(parts) {}

  /// Takes the CRCs that a restore, or a group's verification, has come upon. Its word on damage
  /// counts as a reader's.
  Result<void> Note(const BlockRow& row, const proto::TaskResult& result);
  /// CRCs that DataNodes reported too late for the row.
  void NoteReported(const BlockRow& row, BlockCrcs crcs);

  /// Those that are to be journaled, since the last call.
  std::vector<LearntCrcs> TakeCrcs() { return std::exchange(learnt_, {}); }

 private:
  void NoteComputed(const BlockRow& row, const proto::TaskResult& result);
  void Learn(const BlockRow& row, BlockCrcs crcs, bool recomputed);

  BlockParts& parts_;
  std::vector<LearntCrcs> learnt_;
};

}  // namespace weft::namenode
