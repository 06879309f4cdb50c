#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace weft::namenode {

struct AuditCondition {
  /// That could not be written, since the NameNode started.
  std::uint64_t lost_lines = 0;
  /// So much is unwritten that calls wait.
  bool holds_calls_up = false;
};

/// Where a NameNode's audit lines go.
struct AuditTrail {
  /// Takes a line without its time and its end, on any thread. Empty if nothing is audited.
  std::function<void(std::string_view line)> write{};
  /// Waits for no disk.
  std::function<AuditCondition()> condition = [] { return AuditCondition(); };
  /// Whether the commands of `dfs.namenode.audit.log.debug.cmdlist` are wanted too.
  bool debug = false;
};

}  // namespace weft::namenode
