#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "quorum/protocol.h"

namespace weft::quorum {

struct Options {
  /// Where to ask for the membership.
  std::vector<std::string> addresses;
  std::string journal_id;
  std::string cluster_id;
  /// What Resign calls this NameNode.
  std::string name;
  /// Random, and new with each start.
  std::uint64_t seed = 0;
  /// Up to kMaxLease. It is renewed ten times as often, and given up a tenth early, which is safe
  /// while no clock runs a tenth faster than another. Zero if no rival can reach the voters: then
  /// Lane::kLease is unused, and a writer's lease never ends.
  std::chrono::milliseconds lease = kDefaultLease;
  std::size_t max_uncommitted_bytes = 64 * kMiB;
  /// How much that is committed stays in memory for voters that lag.
  std::size_t retained_bytes = 8 * kMiB;
};

}  // namespace weft::quorum
