#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"
#include "weft/config.h"

// What Hadoop's scripts would put on Java's command line, by the environment.
namespace weft::cli {

struct JavaOption {
  std::string word;
  std::string variable;  ///< The one that has it.
};

/// In the order of that line, where the last of a kind counts.
std::vector<JavaOption> JavaOptionsOf(std::string_view command);

/// Has each `-DNAME=VALUE` among them stand for `${NAME}` in the site files, as in Hadoop.
Result<void> AddJavaProperties(std::string_view command, Config& config);

}  // namespace weft::cli
