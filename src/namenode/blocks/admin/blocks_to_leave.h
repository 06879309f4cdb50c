#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace weft::namenode {

/// The blocks that keep a node from being decommissioned, or from entering maintenance.
struct BlocksToLeave {
  std::uint64_t all = 0;
  std::uint64_t being_written = 0;
};

/// By the node's uuid.
using LeavingNodes = std::map<std::string, BlocksToLeave>;

}  // namespace weft::namenode
