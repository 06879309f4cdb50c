#include "cli/launch/installation.h"

#include <filesystem>

#include "common/host.h"

namespace weft::cli {
namespace {

// An installation here keeps nothing that changes below itself. packaging/ follows the same rule.
constexpr std::string_view kSystemPrefix = "/usr";

}  // namespace

std::string ProgramPath() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

std::string InstallationDirectory() {
  return std::filesystem::path(ProgramPath()).parent_path().parent_path();
}

std::string HadoopHome() {
  return EnvironmentVariable("HADOOP_HOME").value_or(InstallationDirectory());
}

std::optional<std::string> InstalledSiteDirectory() {
  const std::string prefix = InstallationDirectory();
  std::string directory = prefix == kSystemPrefix ? kSystemSiteDirectory : prefix + "/etc/hadoop";
  if (std::error_code unknown; !std::filesystem::exists(directory, unknown)) return std::nullopt;
  return directory;
}

std::string DefaultLogDirectory() {
  const std::string home = HadoopHome();
  return home == kSystemPrefix ? "/var/log/weft" : home + "/logs";
}

}  // namespace weft::cli
