#pragma once

#include "namenode/blocks/roster.h"

namespace weft::namenode {

/// How long a task may take: until a deadline, and past it for as long as its DataNode's bandwidth
/// limit explains.
class Patience {
 public:
  using Limit = std::uint64_t RosterNode::*;

  explicit Patience(Instant deadline, Limit limit = &RosterNode::repair_limit)
      : deadline_(deadline), limit_(limit) {}

  bool HasRunOut(const Roster& roster, const RosterNode& runner, const BlockRow& row, Instant now);

 private:
  Instant deadline_;
  Limit limit_;
  Duration allowance_{};  // It never shrinks, or lifting a limit would cancel the tasks.
};

}  // namespace weft::namenode
