#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/result.h"

namespace weft::cli {

using SiteSettings = std::map<std::string, std::string>;

struct MiniClusterShape {
  /// Several form the nameservice `minicluster`, and need JournalNodes.
  int namenodes = 1;
  int datanodes = 9;
  /// With none, the NameNode embeds one.
  int journalnodes = 0;
  int disks = 1;
  SiteSettings settings{};
};

/// Writes the site files of a cluster on free loopback ports: `directory`/conf for clients, and
/// `directory`/NAME/conf for each of nn0..., jn0... and dn0... The clients' comes last, so a
/// directory that has it is whole.
Result<void> LayOutMiniCluster(const std::string& directory, const MiniClusterShape& shape);

/// Writes the site files of one more JournalNode, which the journal does not know of yet.
Result<void> LayOutJournalNode(const std::string& directory, const std::string& name);

/// Changes some settings in the site files that `conf_directory` holds.
Result<void> AmendSiteFiles(const std::string& conf_directory, const SiteSettings& changes);

}  // namespace weft::cli
