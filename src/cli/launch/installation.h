#pragma once

#include <optional>
#include <string>

// Where this program's other parts are.
namespace weft::cli {

/// The site directory of an installation in `/usr`.
inline constexpr const char* kSystemSiteDirectory = "/etc/weft";

/// This program's file, with links resolved.
std::string ProgramPath();

/// The folder that holds this program's `bin` and `libexec`.
std::string InstallationDirectory();

/// `$HADOOP_HOME`, or else the installation.
std::string HadoopHome();

/// The site directory that was installed with this program, if there is one.
std::optional<std::string> InstalledSiteDirectory();

/// For want of `$HADOOP_LOG_DIR`.
std::string DefaultLogDirectory();

}  // namespace weft::cli
