#include "datanode/store/set_aside.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "common/log.h"
#include "common/text.h"
#include "daemon/rocks_files.h"

namespace weft::datanode {
namespace {

/// Records are pending in the newest pack, and for a moment in the one before it. Later packs,
/// which the index does not know of, are never removed.
constexpr std::size_t kPacksInDoubt = 2;

std::string SetAsideRoot(const MonitoredDisk& disk) { return disk.directory() + "/set-aside"; }

Result<std::vector<std::string>> PathsInDoubt(DiskParts& parts) {
  std::vector<std::string> paths;
  ASSIGN_OR_RETURN(const auto loose, parts.index->Loose(SIZE_MAX));
  for (const FileKey& key : loose) {
    std::ranges::copy(parts.files.PathsOf(key), std::back_inserter(paths));
  }
  const auto packs = parts.index->LiveBytesByPack();
  for (const auto& [pack, live] : packs | std::views::reverse | std::views::take(kPacksInDoubt)) {
    paths.push_back(parts.packs.PathOf(pack));
  }
  const std::string tails = parts.disk->directory() + "/tails/";
  ASSIGN_OR_RETURN(const auto names, parts.disk->List(tails));
  for (const std::string& name : names) paths.push_back(tails + name);
  return paths;
}

Result<void> LinkIfThere(const std::string& from, const std::string& to) {
  if (link(from.c_str(), to.c_str()) == 0) return {};
  const int number = errno;
  if (number == ENOENT || number == EEXIST) return {};
  return SystemError(number, "setting aside " + from);
}

}  // namespace

Result<void> SetAsideIfTorn(DiskParts& parts) {
  MonitoredDisk& disk = *parts.disk;
  const std::string note = fmt::format("{}/index/{}", disk.directory(), kTornLogNote);
  ASSIGN_OR_RETURN(const bool torn, disk.Exists(note));
  if (!torn) return {};
  const std::string folder = fmt::format("{}/{}", SetAsideRoot(disk), SystemClock().UnixMillis());
  RETURN_IF_ERROR(disk.CreateDirectories(folder));
  ASSIGN_OR_RETURN(const auto paths, PathsInDoubt(parts));
  for (const std::string& path : paths) {
    std::string name = path.substr(disk.directory().size() + 1);
    std::ranges::replace(name, '/', '-');
    RETURN_IF_ERROR(disk.health()->WatchInService(
        [&] { return LinkIfThere(path, fmt::format("{}/{}", folder, name)); }));
  }
  RETURN_IF_ERROR(disk.SyncDirectory(folder));
  LogWarning(
      "the index of {} had a torn end, as a power cut can leave; the files that it may have "
      "concerned are kept in {} for {} days",
      disk.directory(), folder, kSetAsideFor.count());
  return disk.Remove(note);
}

Result<bool> ExpireSetAside(MonitoredDisk& disk) {
  const std::string root = SetAsideRoot(disk);
  ASSIGN_OR_RETURN(const bool exists, disk.Exists(root));
  if (!exists) return true;
  const std::int64_t oldest_kept =
      SystemClock().UnixMillis() - std::chrono::milliseconds(kSetAsideFor).count();
  ASSIGN_OR_RETURN(const auto names, disk.List(root));
  bool none_left = true;
  for (const std::string& name : names) {
    const auto time = ParseInteger<std::int64_t>(name);
    if (!time) continue;
    if (*time < oldest_kept) {
      RETURN_IF_ERROR(disk.Remove(fmt::format("{}/{}", root, name)));
    } else {
      none_left = false;
    }
  }
  return none_left;
}

}  // namespace weft::datanode
