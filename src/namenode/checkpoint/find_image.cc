#include "namenode/checkpoint/find_image.h"

#include <filesystem>

#include "client/checkpoint/image.h"
#include "common/site.h"
#include "journal/location.h"

namespace weft::namenode {
namespace {

Result<std::vector<std::string>> ImagesAt(const Config& config, const std::string& source) {
  if (std::error_code unknown; std::filesystem::is_regular_file(source, unknown)) {
    return std::vector{source};
  }
  std::vector<StorageDirectory> directories = {{.path = source}};
  std::string setting;
  if (source.empty()) {
    const std::string key = journal::NameNodeKey(config, "dfs.namenode.checkpoint.dir");
    ASSIGN_OR_RETURN(directories, StorageDirectories(config, key, "namesecondary"));
    setting = fmt::format(" ({})", key);
  }
  std::vector<std::string> paths;
  std::vector<std::string> searched;
  for (const StorageDirectory& directory : directories) {
    searched.push_back(directory.path);
    for (const std::string& place : {directory.path, directory.path + "/current"}) {
      ASSIGN_OR_RETURN(const auto found, client::ListImages(LocalDisk(), place));
      paths.insert(paths.end(), found.begin(), found.end());
    }
  }
  if (!paths.empty()) return paths;
  return Fail(Code::kNotFound, "there is no fsimage_<txid> in {}{}", fmt::join(searched, " or "),
              setting);
}

}  // namespace

Result<FoundImage> FindImage(const Config& config, const std::string& source) {
  constexpr std::string_view kAdvice = "name the file to import";
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, ImagesAt(config, source));
  FoundImage newest;
  for (const std::string& path : paths) {
    auto image = client::OpenImage(LocalDisk(), path);
    if (!image && paths.size() > 1) {
      return Fail(image.error().code(), "{}; to use another, {}", image.error().message(), kAdvice);
    }
    RETURN_IF_ERROR(image);
    if (newest.checkpoint) {
      const proto::CheckpointOrigin& best = newest.checkpoint->manifest().origin();
      const proto::CheckpointOrigin& origin = (*image)->manifest().origin();
      if (!client::SameNamespace(best, origin)) {
        return Fail(Code::kInvalidArgument, "{} and {} hold different namespaces; {}", newest.path,
                    path, kAdvice);
      }
      if (client::PositionOf(origin) <= client::PositionOf(best)) continue;
    }
    newest = {.path = path, .checkpoint = *std::move(image)};
  }
  return newest;
}

}  // namespace weft::namenode
