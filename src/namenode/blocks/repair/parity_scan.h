#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "namenode/blocks/repair/assignments.h"

namespace weft::namenode {

/// Has each group's parity checked once a scan period. A group's id gives it a fixed moment in the
/// period, by the wall clock. A census picks out the groups of one stretch of time, and once they
/// are done the stored mark moves past it, so a restart neither skips nor repeats much. For one
/// thread at a time.
class ParityScan {
 public:
  /// `wake` asks for a Step.
  ParityScan(BlockParts& parts, Findings& findings, std::function<void()> wake)
      : parts_(parts), findings_(findings), checks_(parts, std::move(wake)) {}

  /// Drops all work. Time as a follower counts as scanned, by the active of that time.
  void Assume(bool leading);

  // A census calls these, in this order.
  Result<void> BeginWalk();
  void Consider(const BlockRow& row);
  void EndWalk() { walking_ = false; }

  /// Gives out one group to a DataNode at a time; true if there may be more.
  Result<bool> Step();

 private:
  struct Due {
    BlockId id;
    int failures = 0;
  };
  using Check = Assignments<Due>::Assignment;
  /// In milliseconds since 1970.
  struct Stretch {
    std::int64_t from = 0;
    std::int64_t until = 0;
  };

  /// False if all its holders are busy.
  Result<bool> Start(const Due& due);
  Result<void> Finish(const Check& check, const Result<proto::TaskResult>& outcome);

  BlockParts& parts_;
  Findings& findings_;
  Assignments<Due> checks_;

  std::optional<Instant> following_since_;
  Duration followed_{};  // Not yet added to the mark.
  std::optional<Stretch> stretch_;
  bool walking_ = false;
  std::int64_t groups_seen_ = 0;  // By the last walk, or this one so far.
  std::deque<Due> due_;
  std::set<std::string> busy_nodes_;
};

}  // namespace weft::namenode
