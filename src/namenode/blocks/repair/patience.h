#pragma once

#include "namenode/blocks/roster.h"

namespace weft::namenode {

inline constexpr std::chrono::seconds kOverdueCheckPeriod{10};

/// How long a task may take: until a deadline, and past it for as long as its DataNode's bandwidth
/// limit explains.
class Patience {
 public:
  explicit Patience(Instant deadline) : deadline_(deadline) {}

  bool HasRunOut(const Roster& roster, const RosterNode& runner, const BlockRow& row, Instant now);

 private:
  Instant deadline_;
  Duration allowance_{};  // It never shrinks, or lifting a limit would cancel the tasks.
};

}  // namespace weft::namenode
