#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/result.h"

namespace weft::cli {

struct MiniClusterShape {
  int datanodes = 9;
  /// With none, the NameNode embeds one.
  int journalnodes = 0;
  int disks = 1;
  std::map<std::string, std::string> settings{};
};

/// Writes the site files of a cluster on free loopback ports: `directory`/conf for clients, and
/// `directory`/NAME/conf for each of nn0, jn0... and dn0... The clients' comes last, so a directory
/// that has it is whole.
Result<void> LayOutMiniCluster(const std::string& directory, const MiniClusterShape& shape);

}  // namespace weft::cli
