#pragma once

#include <functional>
#include <string_view>

namespace weft::namenode {

/// Where a NameNode's audit lines go.
struct AuditTrail {
  /// Takes a line without its time and its end, on any thread. Empty if nothing is audited.
  std::function<void(std::string_view line)> write{};
  /// Whether the commands of `dfs.namenode.audit.log.debug.cmdlist` are wanted too.
  bool debug = false;
};

}  // namespace weft::namenode
