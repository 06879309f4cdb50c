#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/result.h"

namespace weft {

struct SiteProperty {
  std::string name;
  std::string value;
  bool is_final = false;
};

/// The properties of one of Hadoop's XML files and of those that it XIncludes, in order.
/// An error names the file and the line.
Result<std::vector<SiteProperty>> ReadSiteFile(const std::string& path);

/// The site files that `directory` has, in the order in which they are read.
std::vector<std::string> SiteFilesIn(const std::string& directory);

/// `$HADOOP_CONF_DIR`, or else `$HADOOP_HOME/etc/hadoop`.
std::optional<std::string> SiteDirectoryFromEnvironment();

}  // namespace weft
